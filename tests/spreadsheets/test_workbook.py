"""An answered workbook is the user's own, with columns added."""

import errno
import re
import tracemalloc
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from tests.corpora.test_workbooks import rewrite, workbook

ADDED = ("answer", "score", "document", "page", "sentence")
SHEET = "xl/worksheets/sheet2.xml"
ROWS = [["question", "n"], ["Wo?", 1], ["Wie?", 2]]


@pytest.fixture
def answer(isdg, reader):
    """Returns the answered sheet, which is named Q."""

    def run(book=None, source="in.xlsx", out="out.xlsx"):
        if book:
            book.save(source)
        status, _, err = isdg("answer", "m", "--questions", source, "--out", out, "--documents=.")
        assert status == 0, err
        return openpyxl.load_workbook(out)["Q"]

    return run


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_sheet_comes_back_as_it_was_typed(answer, isdg):
    own = [
        ("Audit", None, None, None, None),
        (None, "id", "question", None, "due"),
        (None, 7, "Wo?", "a note", datetime(2020, 5, 3)),
        (None,) * 5,
        (None, "0049", "#REF!", "=1+1", 1234567890123),
        (None, True, "Wie?", "#N/A", 0.125),
    ]
    book = workbook(Q=own, Other=[["question"], ["Was?"]])
    sheet = book["Q"]
    sheet["B3"].number_format, sheet["E3"].number_format = "000", "dd.mm.yyyy"
    sheet["E2"].font, sheet.column_dimensions["C"].width = Font(bold=True), 55
    sheet.merge_cells("A1:H1")
    sheet.freeze_panes, sheet.column_dimensions["D"].hidden = "A3", True
    sheet.row_dimensions[6].hidden = True
    sheet["D3"].hyperlink = "https://example.org/manual"
    sheet["D3"].hyperlink.location = "care"
    book.save("in.xlsx")
    sheet = answer(source="in.xlsx#Q")
    assert [row[:5] for row in sheet.values] == own
    assert [cell.value for cell in sheet["F"]] == [None, "answer", "Wo?", None, None, "Wie?"]
    assert [cell.value for cell in sheet[3][6:9]] == [0.5, "a.pdf", 3]
    assert (sheet["B3"].number_format, sheet["J2"].font.b) == ("000", True)
    assert (sheet.column_dimensions["C"].width, sheet.freeze_panes) == (55, "A3")
    assert (sheet.column_dimensions["D"].hidden, sheet.row_dimensions[6].hidden) == (True, True)
    link = sheet["D3"].hyperlink
    assert (link.target, link.location) == ("https://example.org/manual", "care")
    assert openpyxl.load_workbook("out.xlsx", read_only=True)["Q"].max_column == 10

    _, _, err = isdg("answer", "m", "--questions=in.xlsx#Q", "--out=out.csv", "--documents=.")
    assert 'row 5: `question` is the error "#REF!"' in err
    assert '"","007","Wo?","a note","03.05.2020","Wo?"' in Path("out.csv").read_text("utf-8-sig")


def test_other_parts_are_untouched_and_formulas_keep_their_values(answer):
    book = workbook(Q=[*ROWS, ["Wann?", "=B2+B3"]], Notes=[["Read me"]])
    book["Q"]["A2"].comment = Comment("Ask twice", "QA")
    (chart := BarChart()).add_data(Reference(book["Q"], 2, 1, 2, 3))
    book["Q"].add_chart(chart)
    book.save("in.xlsx")
    rewrite("in.xlsx", SHEET, rb"(B3</f>)(<v ?/>|<v></v>)", rb"\1<v>3</v>")
    assert answer()["B4"].value == "=B2+B3"
    assert openpyxl.load_workbook("out.xlsx", data_only=True)["Q"]["B4"].value == 3
    before, after = parts("in.xlsx"), parts("out.xlsx")
    changed = {name for name in before | after if before.get(name) != after.get(name)}
    assert changed <= {SHEET, "xl/styles.xml", "[Content_Types].xml"}
    assert b"ns0" not in after[SHEET]


def test_the_answers_go_where_they_show_and_cover_nothing(answer):
    book = workbook(Q=ROWS)
    sheet = book["Q"]
    sheet["C3"] = '=""'
    sheet.merge_cells("D2:E3")
    for name in ("G2", "Z2"):
        sheet[name].number_format = "0%"
    sheet.column_dimensions.group("C", "XFD", hidden=True)
    book.save("in.xlsx")
    rewrite("in.xlsx", SHEET, rb'r="C3"', rb'r="C3" t="str"')
    sheet = answer()
    assert next(sheet.values)[:10] == ("question", "n", None, None, None, *ADDED)
    assert (sheet["C3"].value, sheet["G2"].value, sheet["Z2"].number_format) == ('=""', 0.5, "0%")
    hidden = [(one.min, one.max) for one in sheet.column_dimensions.values() if one.hidden]
    assert hidden == [(3, 5), (11, 16_384)]
    assert re.findall(rb'r="([A-Z]+)2"', parts("out.xlsx")[SHEET])[-3:] == [b"I", b"J", b"Z"]


def test_sorting_by_a_filter_or_a_table_moves_the_answers_too(answer):
    book = workbook(Q=ROWS)
    book["Q"].auto_filter.ref = "A1:B3"
    assert answer(book).auto_filter.ref == "A1:G3"
    book = workbook(Q=ROWS)
    book["Q"].add_table(Table(displayName="Asked", ref="A1:B3"))
    table = answer(book).tables["Asked"]
    assert (table.ref, table.autoFilter.ref) == ("A1:G3", "A1:G3")
    assert table.column_names == ["question", "n", *ADDED]


def test_an_answer_stays_text_when_it_is_edited(answer):
    sheet = answer(workbook(Q=[["question"], ["+49 30 1"], ["Wo?"]]))
    assert [(x.data_type, x.quotePrefix) for x in sheet["B"][1:]] == [("s", True), ("s", False)]


def test_macros_are_left_out_of_an_xlsx_file(answer):
    workbook(Q=ROWS).save("in.xlsm")
    plain = rb"openxmlformats-officedocument.spreadsheetml.sheet.main"
    rewrite("in.xlsm", "[Content_Types].xml", plain, b"ms-excel.sheet.macroEnabled.main")
    link = b'<Relationship Id="m" Type="x/vbaProject" Target="vbaProject.bin"/>'
    rewrite("in.xlsm", "xl/_rels/workbook.xml.rels", b"(?=</Relationships>)", link)
    with zipfile.ZipFile("in.xlsm", "a") as archive:
        archive.writestr("xl/vbaProject.bin", "vbaProject")
    assert answer(source="in.xlsm")["C2"].value == "Wo?"
    assert not re.search(b"vbaProject|macroEnabled", b"".join(parts("out.xlsx").values()))


def test_memory_follows_the_contents_and_not_a_merged_range(answer, isdg, monkeypatch):
    answer(workbook(Q=ROWS))  # which imports all that is needed
    merge = b'</sheetData><mergeCells><mergeCell ref="D1:H1048576"/></mergeCells>'
    rewrite("in.xlsx", SHEET, b"</sheetData>", merge)
    monkeypatch.setattr("isdg.core.limits.MAX_FILE_BYTES", 2**20)  # which a read reserves
    tracemalloc.start()
    status, _, _ = isdg("answer", "m", "--questions=in.xlsx", "--out=out.xlsx", "--documents=.")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (status, peak < 2**21) == (0, True), peak
    first = next(openpyxl.load_workbook("out.xlsx", read_only=True)["Q"].values)
    assert first[8:] == ADDED


def test_a_full_disk_is_a_clear_error_and_spares_the_earlier_answers(answer, isdg, monkeypatch):
    def fill_up(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    answer(workbook(Q=ROWS))
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    monkeypatch.setattr("shutil.copyfileobj", fill_up)
    status, _, err = isdg("answer", "m", "--questions=in.xlsx", "--out=out.xlsx", "--documents=.")
    assert (status, "out.xlsx: the disk is full" in err) == (1, True)
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before
