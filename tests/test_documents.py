"""Real documents stay near the figures in docs/benchmarks.md."""

import pytest
from documents import error_rate, key_of

from oneglyph import transcribe
from oneglyph.errors import PictureError

ERRORS = {
    "baybayin-words": 31.0,
    "borg-lines": 30.0,
    "copiale-stretched": 14.7,
    "fraktur-danish": 1.5,
    "fraktur-kant": 12.7,
    "gaelic-type": 5.2,
    "hieroglyphs-sethe": 8.7,
    "liber-primus": 23.5,
    "sums-hand": 4.3,
    "vatican-digits": 41.8,
    "yiddish-glyphs": 8.2,
    "zodiac-408": 1.5,
}


@pytest.mark.parametrize("name", ERRORS)
def test_a_document_is_read_from_one_example_each(real_data, name):
    assert error_rate(real_data / "documents" / name) <= 1.1 * ERRORS[name] + 1


@pytest.mark.parametrize(
    ("folder", "most", "spared"), [("small-cases", 2, 0), ("puzzle-alphabets", 2.5, 1)]
)
def test_small_pages_are_read_by_default(real_data, folder, most, spared):
    rates = sorted(
        error_rate(each.parent, closed=False) for each in (real_data / folder).glob("*/key")
    )
    assert rates[-1 - spared] <= most


def test_print_keeps_its_word_spaces(real_data):
    folder = real_data / "small-cases/word-spaces"
    assert (
        transcribe(folder / "pages", key_of(folder, 1)).text
        == (folder / "text.txt").read_text().strip()
    )


def test_a_pdf_is_read_finely_enough_or_reported(real_data, gallery):
    folder = real_data / "small-cases"
    assert len(transcribe(folder / "layered.pdf", gallery).symbols) in range(115, 123)
    pages = transcribe(folder / "damaged-second-page.pdf", gallery).pages
    assert [bool(each.error) for each in pages] == [False, True, False]
    with pytest.raises(PictureError, match="cut off"):
        transcribe(folder / "cut-off-scan.pdf", gallery)
