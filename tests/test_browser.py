import base64
import csv
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from symbols import draw, page_of, write
from variations import saved

CROSS = [[(70, 70), (210, 210)], [(210, 70), (70, 210)]]
CORNER = [[(80, 50), (80, 220), (200, 220)]]
MARKUP = "<img src=x onerror=alert(1)>"
ROWS = [[0, 1, 2, 20, 3], [20, 4, 5, 20, 6]]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def tab(browser):
    tab, problems = browser.new_page(), []
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("request", lambda request: "//127.0.0.1:" in request.url or problems.append(request.url))
    yield tab
    tab.close()
    assert not problems


def scribble(tab, canvas, strokes, shake=0):
    corner = tab.locator(canvas).bounding_box()
    rng = np.random.default_rng(0)
    for stroke in strokes:
        points = np.add(stroke, (corner["x"], corner["y"])) + rng.normal(0, shake, (len(stroke), 2))
        tab.mouse.move(*points[0])
        tab.mouse.down()
        for point in points[1:]:
            tab.mouse.move(*point, steps=3)
        tab.mouse.up()


def drop(tab, name, pixels):
    script = """([name, text]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))], name));
        return transfer;
    }"""
    transfer = tab.evaluate_handle(script, [name, base64.b64encode(saved(pixels)).decode()])
    tab.dispatch_event("main", "drop", {"dataTransfer": transfer})


def test_draw_add_classify_and_compare(tab, serve, tmp_path):
    tab.goto(serve(tmp_path / "new.gallery"))
    expect(tab.locator("#first-step")).to_be_visible()
    for count, (label, strokes) in enumerate([(MARKUP, CROSS), ("corner", CORNER)], 1):
        scribble(tab, "#add-drawing canvas", strokes)
        tab.locator("#add-drawing input").fill(label)
        tab.keyboard.press("Enter")
        expect(tab.locator("#labels li")).to_have_count(count)
        expect(tab.locator("#add-drawing input")).to_be_empty()
    tab.get_by_role("link", name="Try").click()
    scribble(tab, "#query canvas", CROSS, shake=6)
    expect(tab.locator("#verdict")).to_have_text(f"This is “{MARKUP}”")
    expect(tab.locator("#matches img").first).not_to_have_js_property("naturalWidth", 0)
    tab.locator("#other canvas").scroll_into_view_if_needed()
    scribble(tab, "#other canvas", CORNER)
    expect(tab.locator("#comparison")).to_have_text("Different symbols")


def test_a_folder_is_added_renamed_removed_and_brought_back(tab, serve, tmp_path):
    for name, symbol in [
        ("a.png", 0),
        ("b/1.png", 1),
        ("b/2.png", 2),
        (".hidden.png", 3),
        ("..png", 4),
    ]:
        write(tmp_path / "key" / name, draw(symbol))
    tab.goto(serve(tmp_path / "new.gallery"))
    with tab.expect_file_chooser() as chooser:
        tab.locator("#choose-folder").click()
    chooser.value.set_files(tmp_path / "key")
    expect(tab.locator("#labels strong")).to_have_text([".", "a", "b"])
    tab.get_by_label("Rename a").click()
    tab.keyboard.type("c\n")
    expect(tab.locator("#labels strong")).to_have_text([".", "b", "c"])
    tab.get_by_label("Remove b").click()
    expect(tab.locator("#labels strong")).to_have_text([".", "c"])
    tab.reload()
    expect(tab.locator("#undo")).to_have_text("Undo: remove 'b'")
    tab.locator("#undo").click()
    expect(tab.locator("#label-count")).to_have_text("3 labels, 4 examples")
    tab.locator("#redo").click()
    expect(tab.locator("#label-count")).to_have_text("2 labels, 2 examples")


def test_drop_a_page_correct_reload_and_export(tab, serve, gallery_file):
    tab.goto(f"{serve(gallery_file)}#review")
    expect(tab.locator("#no-page")).to_be_visible()
    drop(tab, "letter.png", page_of(ROWS))
    symbols = tab.locator("#transcript span")
    symbols.nth(3).click()
    tab.keyboard.type("new\n")
    corrected = ["s0", "s1", "s2", "new", "s3", "new", "s4", "s5", "new", "s6"]
    expect(symbols).to_have_text(corrected)

    symbols.first.click()
    for keys, count in [("Alt+j", 9), ("Alt+s", 10), ("Delete", 9), ("Control+z", 10)]:
        tab.keyboard.press(keys)
        expect(symbols).to_have_count(count)
    tab.reload()
    expect(symbols).to_have_text(corrected)
    expect(tab.locator("#transcript .confirmed")).to_have_text(["new"])

    tab.locator("#export-format").select_option("csv")
    with tab.expect_download() as download:
        tab.locator("#export").click()
    assert download.value.suggested_filename == "letter.csv"
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [row["label"] for row in rows] == corrected


def test_a_slow_answer_never_moves_a_label_to_another_symbol(tab, serve, gallery_file):
    tab.goto(f"{serve(gallery_file)}#review")
    expect(tab.locator("#no-page")).to_be_visible()
    drop(tab, "letter.png", page_of(ROWS))
    symbols, held = tab.locator("#transcript span"), []
    tab.route("**/edits*", lambda route: held.append(route), times=1)
    symbols.nth(0).click()
    tab.keyboard.type("a\n\n")  # The second Enter comes before its symbol is shown.
    symbols.nth(2).click()
    tab.keyboard.type("b\n")
    held[0].continue_()
    expect(tab.locator("#transcript .confirmed")).to_have_text(["a", "b"])
    expect(symbols.nth(2)).to_have_class("confirmed")


def test_the_examples_are_offered_and_a_group_is_named_in_one_step(tab, serve, tmp_path):
    tab.goto(f"{serve(tmp_path / 'new.gallery')}#review")
    tab.locator("#use-example-page").click()
    tab.locator("#groups button").first.click()
    tab.keyboard.type("spiral\n")
    expect(tab.locator("#transcript .confirmed")).to_have_text(["spiral"] * 5)

    count = tab.locator("#transcript span").count()
    tab.locator("#draw-box").click()
    scribble(tab, "#viewer canvas", [[(100, 200), (130, 240)]])
    expect(tab.locator("#review-progress")).to_contain_text(f"{count + 1} symbols")


def test_a_page_without_the_token_asks_for_it(tab, serve, gallery_file):
    address, _, token = serve(gallery_file).partition("?token=")
    tab.goto(address)
    tab.get_by_label("Token").fill(token)
    tab.keyboard.press("Enter")
    expect(tab.locator("#labels li")).to_have_count(8)


def test_a_stale_tab_overwrites_nothing_and_catches_up(tab, browser, serve, gallery_file):
    tab.goto(address := f"{serve(gallery_file)}#review")
    expect(tab.locator("#no-page")).to_be_visible()
    drop(tab, "letter.png", page_of(ROWS))
    expect(tab.locator("#undo")).to_have_text("Undo: add letter.png")
    with browser.new_page() as other:
        other.goto(address)
        for place, act, confirmed in [
            (0, lambda: tab.keyboard.type("mine\n"), ["theirs"]),
            (1, lambda: tab.locator("#undo").click(), ["theirs", "theirs"]),
        ]:
            tab.locator("#transcript span").nth(place).click()
            other.locator("#transcript span").nth(place).click()
            other.keyboard.type("theirs\n")
            expect(other.locator("#transcript .confirmed")).to_have_text(confirmed)
            act()
            expect(tab.locator("#transcript .confirmed")).to_have_text(confirmed)
            expect(tab.locator("#messages .error")).to_contain_text("'theirs'")
            expect(tab.locator("#undo")).to_contain_text("'theirs'")
