"""In every format, each visible word and number comes out whole and in order."""

from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from isdg.corpora.extraction import EXTRACTORS
from tests.support import pdfs
from tests.support.word_files import HIDDEN, LOWERED, RAISED, paragraph, run, table, word_file

numbers = st.integers(0, 9999).map(str)
plain = numbers | st.sampled_from(
    ["Invoice", "pump", "free-market", "café", "50µg", "−20", "3.5", "1,670", "мост", "R&D", "a<b"]
)
# A word, then `^` for raised or `_` for lowered, and the digits that are so; or two empty strings.
words = st.tuples(plain, st.just(""), st.just("")) | st.tuples(
    plain, st.sampled_from("^_"), numbers
)
paragraphs = st.tuples(st.just("paragraph"), st.lists(words, min_size=1, max_size=12))
rows = st.tuples(st.just("row"), st.lists(plain, min_size=2, max_size=4))
documents = st.lists(paragraphs | rows, min_size=1, max_size=8)

SHIFTED = {"": "0123456789", "^": "⁰¹²³⁴⁵⁶⁷⁸⁹", "_": "₀₁₂₃₄₅₆₇₈₉"}
TAGS = {"": "span", "^": "sup", "_": "sub"}


def visible(document):
    for kind, items in document:
        for word, shift, digits in items if kind == "paragraph" else ((x, "", "") for x in items):
            yield word + "".join(SHIFTED[shift][int(digit)] for digit in digits)


def as_pdf(document):
    """Four words a line and three lines a page, the first of them in the top margin."""
    lines = []
    for kind, items in document:
        if kind == "row":
            lines.append([piece for cell in items for piece in (cell, " " * 5)])
        for start in range(0, len(items) if kind == "paragraph" else 0, 4):
            spelled = items[start : start + 4]
            lines.append([x for word, *shift in spelled for x in (word, "".join(shift), " ") if x])
    pages = [[] for _ in lines[::3]]
    for number, pieces in enumerate(lines):
        texts = pdfs.line(*pieces, y=760 - 13 * (number % 3))
        pages[number // 3] += [text for text in texts if text.glyphs.strip()]  # gaps, as in TeX
    return pdfs.pdf_file(*pages)


def as_word(document):
    def runs(items):
        for word, shift, digits in items:
            yield run(word) + run("7", HIDDEN) + run(digits, RAISED if shift == "^" else LOWERED)
            yield run(" ")

    blocks = (
        table(items) if kind == "row" else paragraph(*runs(items)) for kind, items in document
    )
    return word_file(*blocks)


def inline(items):
    return "\n".join(
        f"{escape(word)}<i hidden>7</i><{TAGS[shift]}>{digits}</{TAGS[shift]}>"
        for word, shift, digits in items
    )


def as_html(document):
    def cells(items):
        return f"<table><tr>{''.join(f'<td>{escape(cell)}' for cell in items)}</table>"

    blocks = (cells(items) if kind == "row" else f"<p>{inline(items)}" for kind, items in document)
    return "".join(blocks).encode()


def as_markdown(document):
    def cells(items):
        return f"|{'|'.join(items)}|\n{'|-' * len(items)}|"

    blocks = (cells(items) if kind == "row" else inline(items) for kind, items in document)
    return "\n\n".join(blocks).encode()


WRITERS = {".pdf": as_pdf, ".docx": as_word, ".html": as_html, ".md": as_markdown}


@pytest.mark.parametrize("suffix", WRITERS)
@given(document=documents)
def test_every_visible_word_and_number_comes_out_in_order(suffix, document):
    text = EXTRACTORS[suffix](WRITERS[suffix](document)).text
    assert text.split() == [*visible(document)]
