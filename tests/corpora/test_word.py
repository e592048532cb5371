"""The text of Word files."""

import io

import docx
import pytest

from isdg.core.errors import IsdgError
from isdg.corpora.extraction import EXTRACTORS
from tests.support.word_files import (
    HIDDEN,
    LOWERED,
    RAISED,
    cell,
    paragraph,
    run,
    table,
    word_file,
)


def docx_text(data):
    return EXTRACTORS[".docx"](data).text


def text_of(*blocks, **parts):
    return docx_text(word_file(*blocks, **parts))


def tag(name, *content):
    return f"<{name}>{''.join(content)}</{name.split()[0]}>"


def sign(xml):
    return tag("w:r", xml)


def field(code, *result, form=""):
    begin = sign(tag('w:fldChar w:fldCharType="begin"', tag("w:ffData", form)))
    middle = sign('<w:fldChar w:fldCharType="separate"/>') + "".join(result) if result else ""
    return (
        begin + sign(tag("w:instrText", code)) + middle + sign('<w:fldChar w:fldCharType="end"/>')
    )


def math(name, **parts):
    texts = (tag(f"m:{part}", tag("m:r", tag("m:t", text))) for part, text in parts.items())
    return tag("m:oMath", tag(f"m:{name}", *texts))


BOX = tag("w:txbxContent", paragraph("Note"))
PARAGRAPHS = {
    "simple field": (["Due ", tag("w:fldSimple", run("4 May"))], "Due 4 May"),
    "field": (["Due ", field("DATE", run("4 May"))], "Due 4 May"),
    "check box": ([field("FORMCHECKBOX", form=tag("w:checkBox", "<w:checked/>")), " Yes"], "☒ Yes"),
    "menu": (
        [
            field(
                "FORMDROPDOWN",
                form='<w:ddList><w:result w:val="1"/><w:listEntry w:val="red"/>'
                '<w:listEntry w:val="blue"/></w:ddList>',
            )
        ],
        "blue",
    ),
    "ruby": (
        [sign(tag("w:ruby", tag("w:rt", run("なら")), tag("w:rubyBase", run("奈良"))))],
        "奈良",
    ),
    "ruby field": ([field(r'EQ \* jc2 \* "Font:明朝" \o\ad(\s\up 9(なら),奈良)'), "県"], "奈良県"),
    "direction": ([tag("w:dir", run("שלום ")), tag("w:bdo", run("עולם"))], "שלום עולם"),
    "unknown element": ([tag("w:novelty", run("kept"))], "kept"),
    "changes": (["5", tag("w:del", run(" gallons")), tag("w:ins", run(" litres"))], "5 litres"),
    "page break": (["56", sign('<w:br w:type="page"/>'), "78"], "56\n78"),
    "return": (["56", sign("<w:cr/>"), "78"], "56\n78"),
    "tabs": (["5", sign("<w:ptab/>"), "6", sign("<w:tab/>"), "7"], "5 6 7"),
    "hidden": (["Pay 9", run(" or 4", HIDDEN), run(".", '<w:vanish w:val="0"/>')], "Pay 9."),
    "struck": ([run("8", "<w:dstrike/>"), run("7", "<w:strike/>"), "9"], "9"),
    "raised": (["10", run("-", RAISED), run("6", RAISED), " H", run("2", LOWERED)], "10⁻⁶ H₂"),
    "own note mark": (
        [
            "1911",
            sign(
                tag("w:rPr", RAISED) + '<w:footnoteReference w:customMarkFollows="1"/><w:t>7</w:t>'
            ),
        ],
        "1911⁷",
    ),
    "ordinal": (["1", run("s", RAISED), run("t", RAISED)], "1st"),
    "moved up": (["10", run("6", '<w:position w:val="8"/>')], "10⁶"),
    "all moved": ([run("10", '<w:position w:val="8"/>')] * 2, "1010"),
    "symbol": (["5 ", sign('<w:sym w:font="Symbol" w:char="F06D"/>'), "g"], "5 µg"),
    "symbol font": ([run("\uf02d4\uf0b0", '<w:rFonts w:ascii="Symbol"/>')], "−4°"),
    "power": ([math("sSup", e="10", sup="3")], "10³"),
    "fraction": (["2", math("f", num="1", den="x+4")], "2 1/(x+4)"),
    "root": ([math("rad", deg="3", e="27"), "5"], "³√27 5"),
    "sum": ([math("nary", sub="0", sup="1", e="2x")], "∫₀¹ 2x"),
    "brackets": (["3", math("d", e="4")], "3(4)"),
    "text box": (
        [
            "a",
            sign(tag("mc:AlternateContent", tag("mc:Choice", BOX), tag("mc:Fallback", BOX))),
            "b",
        ],
        "ab\n\nNote",
    ),
    "markup": ([run("<b> & </b>")], "<b> & </b>"),
}


@pytest.mark.parametrize(("runs", "text"), PARAGRAPHS.values(), ids=PARAGRAPHS)
def test_a_paragraph_reads_as_word_shows_it(runs, text):
    assert text_of(paragraph(*runs)) == text


@pytest.mark.parametrize(
    "end", ['<w:framePr w:dropCap="drop"/>', tag("w:rPr", "<w:del/>"), tag("w:rPr", HIDDEN)]
)
def test_a_paragraph_without_a_visible_end_joins_the_next(end):
    blocks = paragraph("Title"), paragraph("W", properties=end), paragraph("hen"), paragraph("So")
    assert text_of(*blocks) == "Title\n\nWhen\n\nSo"


def test_styles_hide_and_raise_text():
    styles = (
        tag('w:style w:styleId="Secret"', tag("w:rPr", HIDDEN))
        + tag('w:style w:styleId="Draft"', '<w:basedOn w:val="Secret"/>')
        + tag('w:style w:styleId="Up"', '<w:basedOn w:val="Up"/>', tag("w:rPr", RAISED))
    )
    draft = paragraph("At least 4", properties='<w:pStyle w:val="Draft"/>')
    shown = paragraph("9 m", run("2", '<w:rStyle w:val="Up"/>'))
    assert text_of(draft, shown, styles=styles) == "9 m²"


def level(depth, form, pattern):
    settings = {"start": 1, "numFmt": form, "lvlText": pattern}
    return tag(f'w:lvl w:ilvl="{depth}"', *(f'<w:{k} w:val="{v}"/>' for k, v in settings.items()))


def numbered(levels, items):
    """items: a list and a depth each. List 2 goes on from list 1, and list 3 restarts at 7."""
    shared = '<w:abstractNumId w:val="0"/>'
    restart = tag('w:lvlOverride w:ilvl="0"', '<w:startOverride w:val="7"/>')
    numbering = tag('w:abstractNum w:abstractNumId="0"', *levels) + "".join(
        tag(f'w:num w:numId="{name}"', shared, restart * (name == 3)) for name in (1, 2, 3)
    )
    places = (f'<w:ilvl w:val="{depth}"/><w:numId w:val="{name}"/>' for name, depth in items)
    blocks = [paragraph("x", properties=tag("w:numPr", place)) for place in places]
    return [
        line.removesuffix("x").strip()
        for line in text_of(*blocks, numbering=numbering).split("\n\n")
    ]


def test_clauses_are_counted_as_word_counts_them():
    levels = level(0, "decimal", "%1."), level(1, "lowerLetter", "%1(%2)"), level(2, "bullet", "o")
    items = [(1, 0), (1, 1), (1, 2), (1, 1), (0, 0), (2, 0), (1, 1), (3, 0), (3, 0)]
    assert numbered(levels, items) == ["1.", "1(a)", "", "1(b)", "", "2.", "2(a)", "7.", "8."]


@pytest.mark.parametrize(
    ("form", "label"),
    [
        ("upperRoman", "XXXIV"),
        ("lowerLetter", "hh"),
        ("chineseCounting", "三十四"),
        ("hindiNumbers", "३४"),
        ("unknown", "34"),
    ],
)
def test_a_clause_has_its_lists_numerals(form, label):
    assert numbered([level(0, form, "%1")], [(1, 0)] * 34)[-1] == label


def test_a_file_from_a_word_template_with_a_numbering_style_and_merged_cells():
    word = docx.Document()
    for text in ("Lock up.", "Go home."):
        word.add_paragraph(text, "List Number")
    grid = word.add_table(3, 3)
    grid.cell(0, 1).merge(grid.cell(0, 2)).text = "Hours"
    grid.cell(1, 0).merge(grid.cell(2, 0)).text = "Hull"
    for place, text in {(1, 1): "8", (1, 2): "12", (2, 1): "14", (2, 2): "18"}.items():
        grid.cell(*place).text = text
    word.save(data := io.BytesIO())
    assert docx_text(data.getvalue()).split("\n\n") == [
        "1. Lock up.",
        "2. Go home.",
        "\tHours\tHours",
        "Hull\t8\t12",
        "Hull\t14\t18",
    ]


def test_rows_that_start_late_or_are_deleted_or_wrapped():
    late = [tag("w:trPr", '<w:gridBefore w:val="1"/>'), "2"]
    deleted = [tag("w:trPr", "<w:del/>"), "old", "3"]
    wrapped = [tag("w:sdt", tag("w:sdtContent", cell("c"))), "4"]
    assert text_of(table(["a", "1"], late, deleted, wrapped)) == "a\t1\n\n\t2\n\nc\t4"


def test_notes_follow_the_body_under_their_marks():
    marks = [sign(tag("w:rPr", RAISED) + f'<w:footnoteReference w:id="{n}"/>') for n in (8, 5)]
    notes = "".join(
        tag(f'w:footnote w:id="{n}"', paragraph(sign("<w:footnoteRef/>"), text))
        for n, text in {5: " Second.", 6: " Unused.", 8: " First."}.items()
    )
    text = text_of(paragraph("In 1911", *marks), footnotes=notes)
    assert text == "In 1911¹,²\n\n¹ First.\n\n² Second."


def test_headers_and_footers_that_are_shown_stand_once():
    links = [("header", "default", 1), ("header", "first", 2), ("footer", "default", 1)]
    references = (f'<w:{kind}Reference w:type="{on}" r:id="{kind}{n}"/>' for kind, on, n in links)
    section = tag("w:sectPr", *references)
    margins = {"header1": "Order 77", "header2": "Unused", "footer1": "§ 104"}
    parts = {name: paragraph(text) for name, text in margins.items()}
    text = text_of(paragraph("a", properties=section), paragraph("b"), section, **parts)
    assert text == "Order 77\n\na\n\nb\n\n§ 104"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04", "damaged"),
        (word_file("<w:p>"), "damaged"),
        (word_file("<w:sdt>" * 5000 + "</w:sdt>" * 5000), "damaged"),
        (b"\xd0\xcf\x11\xe0", "password"),
    ],
    ids=range(4),
)
def test_an_unreadable_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(IsdgError, match=cause):
        docx_text(data)
