"""Where a long text is cut for a pipeline."""

import pytest

from isdg.parsing.pieces import in_pieces


def cut(text):
    (found,) = map(list, in_pieces([text], list))
    assert all(text.startswith(piece, start) for start, piece in found)
    assert "".join("".join(piece for _, piece in found).split()) == "".join(text.split())
    return [piece for _, piece in found]


@pytest.mark.parametrize("unit", ["Some words. ", "北京是首都", "ที่นี่", "x" * 999 + " "], ids=len)
def test_prose_of_ordinary_length_stays_whole(unit):
    text = (unit * 10_000)[:10_000]
    assert cut(text) == [text]


@pytest.mark.parametrize(
    ("unit", "ending"),
    [
        ("It rains.\n\nIt pours. It stops. ", "rains.\n\n"),
        ("The U.S. Army and Dr. Lee\ncame approx. twice. ", "twice. "),
        ("他说：「走吧。」于是我们走了，", "。」"),
        ("no stop here ", " "),
        ("ที่นี่", "ี่"),
    ],
    ids=["paragraph", "sentence", "Chinese", "word", "grapheme"],
)
def test_a_long_text_is_cut_at_the_largest_boundary(unit, ending):
    *pieces, _ = cut(unit * (35_000 // len(unit)))
    assert len(pieces) == 3
    assert all(piece.endswith(ending) and 9_000 < len(piece) <= 10_001 for piece in pieces)


@pytest.mark.parametrize("unit", ["a", "ACGT", "7.", "!", "я"])
def test_no_piece_has_a_long_run_without_a_space(unit):
    pieces = cut(f"See {unit * (32_000 // len(unit))} there.")
    assert len(pieces) == 32 and pieces[-1].endswith(" there.")
    assert max(len(word) for piece in pieces for word in piece.split()) == 1000


@pytest.mark.parametrize(
    "pieces",
    [
        ["Youth\n", "Eva grew up in Quito."],
        ["It ends.\r\n\r\n2. Youth and school\r\n", "Quito\r\n", "1950 was a dry year."],
        ["Youth\n=====\n", "Eva grew up."],
        ["早年生活\n", "她出生在北京。"],
        ["प्रारंभिक जीवन\n", "उनका जन्म दिल्ली में हुआ।"],
        ["The valve is\nmade of brass."],
        ["Die Pumpe wird alle sechs Monate von einem Techniker der\nFirma Roth gewartet."],
        ["Plants take in light and water, and they give off O\n2 in the day."],
        ["The pump was made for cold water by a\nfirm in\nBremen."],
        ["海獭生活在北太平洋的寒冷海域里它们常常仰面躺在水上用石头\n敲开贝壳。"],
    ],
    ids=range(10),
)
def test_a_heading_ends_a_piece_and_a_wrapped_line_does_not(pieces):
    assert cut("".join(pieces)) == pieces
