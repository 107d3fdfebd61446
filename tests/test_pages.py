import io

import cv2
import numpy as np
import pytest
from composed import compose, photographed, turned
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter
from symbols import draw, page_of, write

from oneglyph import Gallery, OneglyphError, cut_key, symbol_errors, transcribe
from oneglyph.errors import GalleryError, PictureError
from oneglyph.evaluation.transcription import edit_distance
from oneglyph.layout import pieces
from oneglyph.pictures.decoding import decode
from oneglyph.training.synthetic.hands import bent

ROWS = [[0, 1, 2, 3, 4, 5, 6, 7], [7, 5, 3, 1, 6, 4, 2, 0], [2, 2, 6, 0, 3, 7, 1, 5]]
LABELS = [f"s{symbol}" for row in ROWS for symbol in row]


def labels_of(transcription):
    return [each.label for each in transcription.symbols]


def ruled(page):
    page = page.copy()
    page[95::100] = page[96::100] = page[:, 25:27] = 60
    return page


def on_a_table(page):
    streaks = np.random.default_rng(0).normal(100, 14, (len(page) + 300, 12)).astype(np.uint8)
    table = cv2.resize(streaks, (page.shape[1] + 300, len(streaks)))
    table[150:-150, 150:-150] = page
    return table


LOOKS = {
    "clean": lambda page: page,
    "light on dark": lambda page: 255 - page,
    "faint": lambda page: 200 + page // 7,
    "skewed": lambda page: turned(page, 7),
    "photographed": lambda page: photographed(turned(page, -3), np.random.default_rng(0)),
    "ruled": ruled,
    "pale ruling, turned": lambda page: turned(
        np.minimum(page, np.maximum(ruled(page * 0 + 255), 180)), 1
    ),
    "sharpened": lambda page: np.asarray(
        Image.fromarray(40 + page // 3 * 2).filter(ImageFilter.SHARPEN)
    ),
    "on a grainy table": on_a_table,
    "a scanner's edge": lambda page: np.pad(page, ((9, 0), (14, 3))),
    "on a dark desk": lambda page: np.pad(page, 150, constant_values=40),
    "small": lambda page: cv2.resize(page, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "large": lambda page: cv2.resize(page, None, fx=7, fy=7),
    "half as wide": lambda page: cv2.resize(
        page, None, fx=0.55, fy=1, interpolation=cv2.INTER_AREA
    ),
}


@pytest.mark.parametrize("look", LOOKS)
def test_a_page_reads_the_same_in_each_look(gallery, look):
    read = transcribe(LOOKS[look](page_of(ROWS)), gallery)
    assert labels_of(read) == LABELS
    assert [each.line for each in read.symbols] == [1] * 8 + [2] * 8 + [3] * 8


@pytest.mark.parametrize("scale", [1, 7])
def test_boxes_hold_their_symbols(gallery, scale):
    page = cv2.resize(page_of(ROWS), None, fx=scale, fy=scale)
    rest = page.copy()
    for symbol in transcribe(page, gallery).symbols:
        left, top, right, bottom = symbol.box
        assert gallery.classify(Image.fromarray(page).crop(symbol.box)).label == symbol.label
        rest[top:bottom, left:right] = 255
    assert (rest < 128).sum() < 0.01 * (page < 128).sum()


@pytest.mark.parametrize(
    ("direction", "order"),
    [
        ("rtl", lambda grid: grid[:, ::-1]),
        ("columns-ltr", lambda grid: grid.T),
        ("columns-rtl", lambda grid: grid.T[::-1]),
    ],
)
def test_reading_order(gallery, direction, order):
    expected = order(np.reshape(LABELS, (3, 8))).tolist()
    page = transcribe(page_of(ROWS), gallery, direction=direction).pages[0]
    assert [[each.label for word in line for each in word] for line in page.lines] == expected


def block(seed, rows=6, width=9):
    return np.random.default_rng(seed).integers(0, 8, (rows, width)).tolist()


def side_by_side(*blocks):
    return [
        [each for row in rows for each in (*row, None, None)] for rows in zip(*blocks, strict=True)
    ]


def rows_of(transcription):
    lines = transcription.pages[0].lines
    return [[int(each.label[1:]) for word in line for each in word] for line in lines]


@pytest.mark.parametrize("look", ["clean", "photographed"])
def test_columns_of_text_are_read_one_after_the_other(gallery, look):
    heading, first, second, third = block(0, 1, 28), block(1), block(2), block(3)
    page = LOOKS[look](page_of(heading + side_by_side(first, second, third)))
    assert rows_of(transcribe(page, gallery, closed=True)) == heading + first + second + third
    backwards = [row[::-1] for row in heading + third + second + first]
    assert rows_of(transcribe(page, gallery, closed=True, direction="rtl")) == backwards


@pytest.mark.parametrize(("rows", "width"), [(9, 5), (9, 1), (2, 18)])
def test_aligned_groups_and_a_few_lines_with_a_gap_are_read_across(gallery, rows, width):
    grid = side_by_side(*(block(seed, rows, width) for seed in range(max(2, 12 // width + 2))))
    expected = [[each for each in row if each is not None] for row in grid]
    assert rows_of(transcribe(page_of(grid), gallery, closed=True)) == expected


def test_a_page_shows_how_complete_its_key_is(gallery):
    strangers = [[20 + each % 3 if each > 4 else each for each in row] for row in block(0)]
    complete, lacking = (transcribe(page_of(rows), gallery) for rows in (block(0), strangers))
    assert labels_of(lacking) == [f"s{n}" if n < 20 else None for row in strangers for n in row]
    pairs = zip(complete.symbols, lacking.symbols, strict=True)
    gains = [one.probability - other.probability for one, other in pairs if other.label]
    assert np.median(gains) > 0


def test_a_key_of_a_few_labels_leaves_the_rest_of_the_page_unknown(model):
    (key := Gallery(model=model)).add_many((f"s{n}", draw(n)) for n in (0, 1))
    rows = np.random.default_rng(0).integers(0, 24, (6, 12))
    named = [each for each in labels_of(transcribe(page_of(rows.tolist()), key)) if each]
    assert (rows < 2).sum() <= len(named) < 0.3 * rows.size


def test_blocks_that_are_not_level_are_read_from_the_top(gallery):
    address, body = block(0, 4), block(1, 4)
    page = page_of([[None] * 11 + row for row in address] + body)
    assert rows_of(transcribe(page, gallery, closed=True)) == address + body


def test_a_lone_symbol_at_the_very_end_of_a_line_is_kept(gallery):
    line = page_of([[0, None, None, 1, 2, 3, 4, 5]])
    assert labels_of(transcribe(line[:, cv2.boundingRect(255 - line)[0] :], gallery)) == LABELS[:6]


def test_word_gaps_are_kept_and_single_characters_are_written_together(gallery):
    page = page_of([[0, 1, 2, None, 3, 4, None, 5, 6, 7]])
    assert transcribe(page, gallery).text == "s0 s1 s2   s3 s4   s5 s6 s7"
    for symbol, letter in enumerate("abcdefgh"):
        gallery.rename(f"s{symbol}", letter)
    assert transcribe(page, gallery).text == "abc de fgh"


def test_touching_symbols_are_cut_apart(gallery):
    inks = {f"s{n}": [255 - draw(n, hand) for hand in range(1, 4)] for n in range(8)}
    page, truth = compose(inks, np.random.default_rng(0), lines=2, per_line=20, gap=0.02)
    assert cv2.connectedComponents(255 - page)[0] < 35
    read = labels_of(transcribe(page, gallery, closed=True))
    assert edit_distance(truth[0] + truth[1], read) <= 4


def test_symbols_that_stand_apart_keep_their_loose_parts(omniglot, model):
    inks = {
        each.name: [255 - decode(one.source) for one in each.drawings]
        for each in omniglot.characters
        if each.group == "ULOG"  # Made of separate strokes, some of which are symbols too.
    }
    (key := Gallery(model=model)).add_many((name, 255 - each[0]) for name, each in inks.items())
    page, _ = compose(inks, np.random.default_rng(0), lines=3, per_line=20, gap=0.7)
    assert abs(len(transcribe(page, key).symbols) - 60) <= 6


def test_short_words_are_not_taken_for_symbols(model):
    inks = {f"s{n}": [255 - draw(n, hand) for hand in range(1, 4)] for n in range(8)}
    rng, key = np.random.default_rng(0), Gallery(model=model)
    key.add_many((f"s{n}", 255 - bent(255 - draw(n), 5, rng)) for n in range(8))  # A poor fit.
    words = [compose(inks, rng, lines=1, per_line=2, gap=0.2, stretch=0.6) for _ in range(12)]
    read = transcribe(np.hstack([page for page, _ in words]), key, closed=True)
    assert len(read.symbols) >= 22


def test_marks_join_their_symbols_and_size_tells_shapes_apart(model):
    def glyph(kind):
        cell = np.full((110, 70), 255, np.uint8)
        centre, radius = {"small": ((35, 68), 11)}.get(kind, ((35, 58), 23))
        if kind == "bar":
            cv2.line(cell, (35, 30), (35, 85), 0, 5)
        else:
            cv2.circle(cell, centre, radius, 0, 3 if kind == "small" else 5)
        if kind == "dotted":
            cv2.circle(cell, (35, 20), 5, 0, cv2.FILLED)
        if kind == "underlined":
            cv2.line(cell, (14, 94), (56, 94), 0, 5)
        return cell

    kinds, key = ["ring", "small", "dotted", "underlined", "bar"], Gallery(model=model)
    key.add_many((kind, glyph(kind)) for kind in kinds)
    truth = np.random.default_rng(0).choice(kinds, 24).tolist()
    assert (
        labels_of(transcribe(np.pad(np.hstack(list(map(glyph, truth))), 30, "edge"), key)) == truth
    )


def test_without_a_key_the_groups_are_an_inventory_of_the_whole_document(model):
    read = transcribe([page_of(ROWS[:2]), page_of(ROWS[2:])], Gallery(model=model))
    assert {each.reason for each in read.symbols} == {"unknown"}
    pairs = {(label, each.group) for label, each in zip(LABELS, read.symbols, strict=True)}
    assert len(pairs) == len({group for _, group in pairs}) == 8


@pytest.mark.parametrize("kind", ["white", "black", "grain", "show-through", "dust", "one pixel"])
def test_an_empty_page_gives_an_empty_transcription(gallery, kind):
    rng = np.random.default_rng(0)
    page = {
        "white": np.full((400, 300), 255),
        "black": np.zeros((400, 300)),
        "grain": rng.normal(220, 6, (400, 300)),
        "show-through": 225 + cv2.GaussianBlur(page_of(ROWS), (0, 0), 2) / 14,
        "dust": 255 * (rng.random((400, 300)) > 0.001),
        "one pixel": np.zeros((1, 1)),
    }[kind]
    read = transcribe(page.astype(np.uint8), gallery)
    assert (read.text, read.symbols, read.pages[0].error) == ("", [], None)


@given(
    st.integers(1, 150),
    st.integers(1, 150),
    st.integers(0, 99),
    st.sampled_from(["ltr", "columns-rtl"]),
)
def test_any_picture_gives_boxes_inside_it(model, height, width, seed, direction):
    rng, key = np.random.default_rng(seed), Gallery(model=model)
    key.add("a", draw(0))
    noise = rng.random(rng.integers(1, 30, 2)) > rng.random()
    page = cv2.resize(255 * noise.astype(np.uint8), (width, height))
    (read,) = transcribe(page, key, direction=direction).pages
    assert (read.width, read.height) == (width, height)
    for left, top, right, bottom in (each.box for each in read.symbols):
        assert 0 <= left < right <= width
        assert 0 <= top < bottom <= height


@pytest.mark.parametrize("kind", ["TIFF", "PDF"])
def test_each_page_of_a_file_is_read(gallery, kind):
    first, *others = (Image.fromarray(page_of([row])) for row in ROWS)
    first.save(file := io.BytesIO(), kind, save_all=True, append_images=others)
    read = transcribe(file.getvalue(), gallery)
    assert labels_of(read) == LABELS
    assert [(each.number, each.width) for each in read.pages] == [
        (n, first.width) for n in (1, 2, 3)
    ]


def test_an_unreadable_page_is_reported_and_the_others_go_on(gallery, tmp_path):
    write(tmp_path / "10.png", page_of(ROWS[1:]))
    write(tmp_path / "2.png", page_of(ROWS[:1]))
    (tmp_path / "3.pdf").write_bytes(b"%PDF-1.4 cut off")
    read = transcribe(tmp_path, gallery)
    assert labels_of(read) == LABELS
    assert "3.pdf: damaged PDF" in read.pages[1].error
    with pytest.raises(PictureError, match="damaged PDF"):
        transcribe(tmp_path / "3.pdf", gallery)


def test_a_page_with_too_many_marks_is_refused(gallery, monkeypatch):
    monkeypatch.setattr(pieces, "MAX_PIECES", 10)
    with pytest.raises(PictureError, match="too busy"):
        transcribe(page_of(ROWS), gallery)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_given_boxes_replace_the_search(gallery, tmp_path, delimiter):
    rows = ["Left,Top,Right,Bottom", "140,40,220,120", "", "50,40,130,120", "0,0,20,20"]
    (tmp_path / "b.csv").write_text("\r\n".join(rows).replace(",", delimiter), "utf-8-sig")
    read = transcribe(page_of(ROWS), gallery, boxes=tmp_path / "b.csv")
    assert [each.label or each.reason for each in read.symbols] == ["s1", "s0", "blank"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,w,h\n1,2,3,4", "column 'left'"),
        ("left,top,right,bottom\n1,2,three,4", "row 2: right must be a number"),
        ("left,top,right,bottom", "holds no boxes"),
        ("line,left,top,right,bottom\n1,1,2,3,4\n,1,2,3,4", "row 3: line must be a number"),
        ("path,left,top,right,bottom\np.png,1,2,3,4\n,1,2,3,4", "in all rows or in none"),
        ("left,top,right,bottom\n9,2,3,4", "right must be more than left"),
        ("left,top,right,bottom\n5000,2,5010,40", "does not lie on the page"),
        ("path,left,top,right,bottom\nother.png,1,2,30,40", "no boxes that are clearly"),
    ],
)
def test_bad_boxes_name_the_cause(gallery, tmp_path, text, message):
    (tmp_path / "b.csv").write_text(text)
    with pytest.raises(OneglyphError, match=message):
        transcribe(write(tmp_path / "p.png", page_of(ROWS)), gallery, boxes=tmp_path / "b.csv")


def test_a_faded_half_is_read_with_and_without_boxes(gallery, tmp_path):
    page = page_of(ROWS)
    page[:130] = 178 + page[:130] * 0.3
    (tmp_path / "b.csv").write_text("left,top,right,bottom\n140,40,220,120")
    assert labels_of(transcribe(page, gallery)) == LABELS
    assert labels_of(transcribe(page, gallery, boxes=tmp_path / "b.csv")) == ["s1"]


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_the_key_shows_which_way_is_up(gallery, turns):
    read = transcribe(page := np.rot90(page_of(ROWS), turns), gallery)
    assert labels_of(read) == LABELS
    left, top, right, bottom = read.symbols[3].box
    assert gallery.classify(np.rot90(page[top:bottom, left:right], -turns)).label == "s3"


def test_only_the_regions_are_read_and_in_their_order(gallery):
    read = transcribe(page_of(ROWS), gallery, regions=[(405, 230, 9999, 330), (0, 0, 225, 130)])
    assert read.text == "s3 s7 s1 s5\ns0 s1"
    assert 410 < read.symbols[0].box.left < 450
    assert [[line.number for line in each.lines] for each in read.pages[0].regions] == [[1], [2]]
    for region, cause in [((9, 0, 5, 5), "right beyond left"), ((5000, 0, 5100, 9), "not lie on")]:
        with pytest.raises(OneglyphError, match=cause):
            transcribe(page_of(ROWS), gallery, regions=[region])


@pytest.mark.parametrize("direction", ["ltr", "rtl"])
def test_a_skewed_lines_outline_holds_its_own_symbols_alone(gallery, direction):
    (page,) = transcribe(turned(page_of(ROWS), 9), gallery, direction=direction).pages
    (region,) = page.regions
    for line in region.lines:
        assert line.baseline[0].x < line.baseline[-1].x
        for each in page.symbols:
            centre = np.reshape(each.box, (2, 2)).mean(axis=0).tolist()
            is_inside = cv2.pointPolygonTest(np.array(line.outline), centre, False) > 0
            assert is_inside == (each.line == line.number)


def test_small_writing_is_found_on_a_large_sheet(gallery):
    small = cv2.resize(page_of(ROWS), None, fx=0.35, fy=0.35, interpolation=cv2.INTER_AREA)
    sheet = np.pad(small, ((2000, 1024 - len(small)), (300, 3732 - small.shape[1])), "edge")
    assert labels_of(transcribe(sheet, gallery, closed=True)) == LABELS


@pytest.mark.parametrize("shape", [(20, 100_000), (1, 1_000_000), (1_000_000, 1)])
def test_a_blank_strip_is_empty_and_says_so(gallery, shape, caplog):
    assert transcribe(np.full(shape, 255, np.uint8), gallery).symbols == []
    assert "no writing was found" in caplog.text


def test_a_long_label_or_a_combining_mark_does_not_space_out_the_text(gallery):
    for symbol, label in enumerate(["a", "b", "c", "d", "e", "f", "q\u0307", "sch"]):
        gallery.rename(f"s{symbol}", label)
    assert transcribe(page_of([[0, 1, 6, None, 7, 4, 5]]), gallery).text == "abq\u0307 schef"


def test_a_tiffs_deep_pages_are_read_and_its_thumbnails_are_not(gallery):
    deep = [np.dstack([page_of([row]).astype(np.uint16) * 4] * 3) for row in ROWS]
    deep.insert(1, cv2.resize(deep[0], None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA))
    assert labels_of(transcribe(cv2.imencodemulti(".tif", deep)[1].tobytes(), gallery)) == LABELS


def test_a_pdf_with_a_cut_off_scan_is_an_error(gallery):
    Image.fromarray(page_of(ROWS)).save(file := io.BytesIO(), "PDF")
    content = file.getvalue()
    end = content.index(b"\xff\xd9")
    with pytest.raises(PictureError, match="cut off"):
        transcribe(content[: end - 5000] + bytes(5002) + content[end + 2 :], gallery)


def test_boxes_serve_only_their_own_file_and_pages(gallery, tmp_path):
    first, second = (write(tmp_path / f"v{n}/001.png", page_of([ROWS[n]])) for n in (1, 2))
    boxes = tmp_path / "b.csv"
    boxes.write_text(
        "sep=;\npath;page;left;top;right;bottom\nv1/001.png;1;50;40;130;120\nb.pdf;1;1;1;9;9"
    )
    assert labels_of(transcribe(first, gallery, boxes=boxes)) == ["s7"]
    with pytest.raises(PictureError, match="clearly this file's"):
        transcribe(second, gallery, boxes=boxes)
    boxes.rename(elsewhere := write(tmp_path / "out/x.png", draw(0)).with_name("b.csv"))
    read = transcribe([second, first], gallery, boxes=elsewhere).pages
    assert [bool(each.error) for each in read] == [True, False]
    elsewhere.rename(boxes)
    Image.open(first).save(tmp_path / "b.pdf", save_all=True, append_images=[Image.open(second)])
    assert (
        "no boxes for this page"
        in transcribe(tmp_path / "b.pdf", gallery, boxes=boxes).pages[1].error
    )


def test_a_truth_file_may_be_quoted_and_name_a_page_in_two_ways(gallery, tmp_path):
    write(tmp_path / "p.png", page_of([[0, 1], [2, 3]]))
    (tmp_path / "truth.tsv").write_text('"p.png"\t"s0 s1"\n./p.png\ts2 s3\n')
    assert symbol_errors(tmp_path, gallery).by_file == {"p.png": (0, 4)}


def test_a_key_is_cut_from_a_sheet_by_symbol_or_by_line(model):
    by_symbol = cut_key(page_of([[0, 1, 2, 3], [4, 5, 6, 7]]), LABELS[:8], model)
    by_line = cut_key(page_of([[symbol] * 3 for symbol in range(8)]), LABELS[:8], model)
    assert (len(by_symbol), len(by_line)) == (8, 24)
    for examples in (by_symbol, by_line):
        (key := Gallery(model=model)).add_many(examples)
        assert labels_of(transcribe(page_of(ROWS), key)) == LABELS
    with pytest.raises(GalleryError, match=r"24 symbols in 3 line\(s\) \(8 \+ 8 \+ 8\)"):
        cut_key(page_of(ROWS), LABELS[:23], model)


@given(st.text("abc", max_size=7), st.text("abc", max_size=7))
def test_edit_distance_matches_its_definition(first, second):
    table = {}
    for i in range(len(first) + 1):
        for j in range(len(second) + 1):
            table[i, j] = i + j
            if i and j:
                replaced = table[i - 1, j - 1] + (first[i - 1] != second[j - 1])
                table[i, j] = min(replaced, table[i - 1, j] + 1, table[i, j - 1] + 1)
    assert edit_distance(first, second) == table[len(first), len(second)]


def test_the_copiale_lines_are_read_from_one_example_each(real_data, model):
    key = Gallery(model=model)
    folders = [each for each in (real_data / "scripts/cipher-copiale").iterdir() if each.is_dir()]
    key.add_many((each.name, min(each.iterdir())) for each in sorted(folders))
    assert symbol_errors(real_data / "pages/copiale-lines", key, closed=True).rate <= 0.14


def test_real_digits_are_read_with_a_key_from_a_sheet(real_data, model):
    folder, key = real_data / "pages/handwritten-digit-pages", Gallery(model=model)
    key.add_many(cut_key(folder / "custom_train_digits.jpg", "1234567890", model))
    read = labels_of(transcribe(folder / "test_image.png", key))
    assert len(read) == 13
    assert edit_distance(sorted("8125134607789"), sorted(map(str, read))) <= 2
