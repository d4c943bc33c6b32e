import re

import pytest
from pypdf import PdfReader

from cadgui.report.document import labelled, notice, table, text, write_pdf
from cadgui.report.fonts import markup


def test_right_to_left_names_are_put_in_the_order_that_they_are_printed():
    assert markup("שלום") == "םולש"
    # Final, medial and initial forms, as joined letters need.
    assert markup("بنت") == "\ufe96\ufee8\ufe91"


def printed_lines(tmp_path, part):
    """From the top of each page, each line's numbers from the left."""
    write_pdf(tmp_path / "a.pdf", "", [part])
    lines = []
    for page in PdfReader(tmp_path / "a.pdf").pages:
        for operands, operator in page.get_contents().operations:
            if operator == b"Tj" and (found := re.findall(rb"1\d{3}", operands[0].original_bytes)):
                lines.append(list(map(int, found)))
    return lines


@pytest.mark.parametrize("word", ["שלום", "مرحبا"])
@pytest.mark.parametrize(
    "build", [text, notice, lambda words: labelled("Mass 1.", f"It is oval. Note: {words}")]
)
def test_a_long_right_to_left_note_reads_from_the_top_right_over_pages(tmp_path, word, build):
    numbers = list(range(1000, 1700))
    lines = printed_lines(tmp_path, build(" ".join(f"{word} {number}" for number in numbers)))
    assert len(lines) > 60 and [number for line in lines for number in line[::-1]] == numbers


def test_the_short_last_line_of_a_right_to_left_note_is_at_the_right(tmp_path):
    write_pdf(tmp_path / "a.pdf", "", [text("שלום " * 80 + "\nשלום 7\nEnglish")])
    left = {}
    PdfReader(tmp_path / "a.pdf").pages[0].extract_text(
        visitor_text=lambda words, cm, tm, *_: left.update({words.strip(): cm[4] + tm[4]})
    )
    assert next(x for words, x in left.items() if "7" in words) > 500 and left["English"] < 60


def test_a_cell_that_spans_pages_leaves_no_empty_ones(tmp_path):
    rows = [["a", "x"], ["b", "word " * 3000], ["c", "y"]]
    write_pdf(tmp_path / "a.pdf", "", [table(["Name", "Reason"], rows, (1, 3))])
    words = [page.extract_text().count("word") for page in PdfReader(tmp_path / "a.pdf").pages]
    assert sum(words) == 3000 and all(words)
