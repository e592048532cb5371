"""Workbooks, whose cells hold values where their users typed text."""

import re
import zipfile
from datetime import datetime, time

import openpyxl
import pytest
from openpyxl.xml.constants import SHEET_MAIN_NS

from isdg.core.errors import IsdgError
from isdg.core.schema import Gold
from isdg.corpora import read_corpus
from tests.corpora.test_formats import EXAMPLES, HEADER, ROWS

SHEET = "xl/worksheets/sheet2.xml"


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def rewrite(path, part, pattern, replacement):
    """Change a workbook's XML, to get what only other programs write."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts[part], count = re.subn(pattern, replacement, parts[part])
    assert count
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)


@pytest.fixture
def read(tmp_path):
    def run(book, sheet=""):
        book.save(tmp_path / "a.xlsx")
        return read_corpus(tmp_path / f"a.xlsx{sheet}")

    return run


def test_a_table_below_a_title_and_beside_notes(read):
    book = workbook(
        notes=[["Read me"]],
        data=[["Questions"], [], *([None, *row] for row in [HEADER, [], *ROWS])],
    )
    book["data"]["XFD1048576"].number_format = "0%"
    assert read(book).examples == EXAMPLES


TYPED = [
    ("1998", 1998, "General"),
    ("1.5", 1.5, "General"),
    ("1,5", 1.5, "General"),
    ("1.50", 1.5, "General"),
    ("0.3", 0.1 + 0.2, "General"),
    ("007", 7, "000"),
    ("0049", 49, "General"),
    ("1,200", 1200, "#,##0"),
    ("1 200", 1200, "#,##0"),
    ("1.200,50", 1200.5, "#,##0.00"),
    ("57%", 0.57, "0%"),
    ("12.5%", 0.125, "0.00%"),
    ("12,5 %", 0.125, "0%"),
    ("$40", 40, '"$"#,##0_);[Red]\\("$"#,##0\\)'),
    ("40 €", 40, "#,##0.00\\ [$€-407]"),
    ("-4", -4, "General"),
    ("-$75", -75, '"$"#,##0'),
    ("CHF -75", -75, '"CHF "0'),
    ("1 1/2", 1.5, "# ?/?"),
    ("-2 1/4", -2.25, "# ?/?"),
    ("true", True, "General"),
    ("3 May 2020", datetime(2020, 5, 3), "d-mmm-yy"),
    ("June 3, 2020", datetime(2020, 6, 3), "d-mmm-yy"),
    ("03.06.2020", datetime(2020, 6, 3), "mm-dd-yy"),
    ("2020-06-03", datetime(2020, 6, 3), "mm-dd-yy"),
    ("2020年6月3日", datetime(2020, 6, 3), 'yyyy"年"m"月"d"日"'),
    ("2020年6月3日", datetime(2020, 6, 3), '[$-411]ggge"年"m"月"d"日"'),
    ("9時5分", time(9, 5), 'h"時"m"分"'),
    ("June 1969", datetime(1969, 6, 1), "mmm-yy"),
    ("3/4", datetime(2024, 3, 4), "d-mmm"),
    ("9:05", time(9, 5), "h:mm"),
    ("2:30 pm", time(14, 30), "h:mm AM/PM"),
]


def test_answers_stay_as_they_were_typed(read):
    rows = ([n, "?", f"It is {typed} or so.", value] for n, (typed, value, _) in enumerate(TYPED))
    book = workbook(data=[HEADER, *rows])
    for row, (_, _, number_format) in enumerate(TYPED, 2):
        book["data"].cell(row, 4).number_format = number_format
    book["data"]["A3"].number_format = "0000"
    examples = read(book).examples
    assert [example.answers for example in examples] == [(Gold(one[0], 6),) for one in TYPED]
    assert [example.id for example in examples[:3]] == ["0", "0001", "2"]


def test_a_format_never_changes_a_value(read):
    shown = [
        ("7300000", 7_300_000, '0.0,,"M"'),
        ("-008", -8, "000"),
        ("0.667", 0.667, "# ?/?"),
        ("2.5", 2.5, "0.0?"),
        ("0.25", 0.25, ".00"),
        ("No.4", 4, '"No."0'),
        ("3 a;b", 3, '0" a;b"'),
        ("-0:45:00", -0.75 / 24, "[h]:mm"),
    ]
    book = workbook(data=[HEADER, *([value, "?", text, text] for text, value, _ in shown)])
    for row, (_, _, number_format) in enumerate(shown, 2):
        book["data"].cell(row, 1).number_format = number_format
    assert [example.id for example in read(book).examples] == [one[0] for one in shown]


@pytest.mark.parametrize(
    ("code", "value", "shown", "typed"),
    [
        (27, 43954, "2020-05-03", "2020年5月3日"),
        (31, 43954, "2020-05-03", "2020년 05월 03일"),
        (32, 0.375, "9:00", "9时00分"),
        (36, 43954.5, "2020-05-03 12:00:00", "2020/5/3"),
        (57, 43952, "2020-05-01", "2020年5月"),
        (58, 43954, "2020-05-03", "5月3日"),
    ],
)
def test_the_built_in_dates_of_east_asian_excel(read, tmp_path, code, value, shown, typed):
    book = workbook(data=[HEADER, [value, "?", f"It is {typed} or so.", value]])
    book["data"]["A2"].number_format = book["data"]["D2"].number_format = "0%"
    read(book)
    rewrite(tmp_path / "a.xlsx", "xl/styles.xml", b'numFmtId="9"', b'numFmtId="%d"' % code)
    [example] = read_corpus(tmp_path / "a.xlsx").examples
    assert (example.id, example.answers) == (shown, (Gold(typed, 6),))


def test_shared_strings_are_read_without_their_readings(read, tmp_path):
    read(workbook(data=[HEADER, [1, "?", "here", "東京"]]))
    path = tmp_path / "a.xlsx"
    rewrite(path, SHEET, b'<c r="C2".*?</c>', b'<c t="s"><v>0</v></c>')
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    entry = f'<Override PartName="/xl/strings.xml" ContentType="{kind}"/>'.encode()
    rewrite(path, "[Content_Types].xml", b"(?=<Default Extension=.rels)", entry)
    runs = "<r><t>東京</t></r><r><t>_x005F_x0041_</t></r><rPh><t>トウキョウ</t></rPh>"
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("xl/strings.xml", f'<sst xmlns="{SHEET_MAIN_NS}"><si>{runs}</si></sst>')
    assert read_corpus(path).examples[0].contexts == ("東京_x0041_",)


def test_a_language_column_about_programs_costs_no_question(read):
    rows = [[n, "?", "In Ulm", "Ulm", name] for n, name in enumerate(["Python", "Java", "C"])]
    corpus = read(workbook(data=[[*HEADER[:4], "Language"], *rows]))
    assert [example.lang for example in corpus.examples] == [None] * 3


def test_a_merged_context_belongs_to_each_of_its_rows(read):
    book = workbook(
        data=[HEADER, [1, "Who?", "Ana_x000D_\nin Lima", "Ana"], [2, "Where?", None, "Lima"]]
    )
    book["data"].merge_cells("C2:C3")
    assert [example.contexts for example in read(book).examples] == [("Ana\r\nin Lima",)] * 2


def test_a_formula_gives_its_stored_value_or_costs_its_row(read, tmp_path):
    rows = [[1, "?", "a or a", "a", "=2+3"], [2, "?", "=A1&B1"], [3, "?", "a", "#REF!"]]
    read(workbook(data=[HEADER, *rows, [4, "?", "== Life =="], [5, "?", "b"]]))
    rewrite(tmp_path / "a.xlsx", SHEET, rb"(2\+3</f>)(<v ?/>|<v></v>)", rb"\1<v>5</v>")
    corpus = read_corpus(tmp_path / "a.xlsx")
    assert corpus.examples[0].answers == (Gold("a", 5),)
    assert corpus.examples[1].contexts == ("== Life ==",)
    formula, error = map(str, corpus.left_out)
    assert '"2": `context` is a formula that was never calculated, in cell C3' in formula
    assert '"3": `answer` is the error "#REF!", in cell D4' in error


def test_of_several_sheets_with_questions_one_must_be_named(read):
    book = workbook(train=[HEADER, *ROWS[:3]], dev=[HEADER, ROWS[3]], template=[HEADER])
    with pytest.raises(IsdgError, match=r'sheets "train", "dev" all .*xlsx#train'):
        read(book)
    assert read(book, "#dev").examples == EXAMPLES[3:]
    with pytest.raises(IsdgError, match='no sheet "test"'):
        read(book, "#test")
    book["train"].sheet_state = "hidden"
    assert read(book).examples == EXAMPLES[3:]


def test_other_headings_are_listed(read):
    with pytest.raises(IsdgError, match='it has "Frage", "Absatz"'):
        read(workbook(data=[["Frage", "Absatz"], ["Wo?", "In Ulm."]]))
