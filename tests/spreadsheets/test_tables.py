"""`isdg answer --questions`: what comes back for each kind of table, row and cell."""

import csv
import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
from openpyxl.utils.escape import unescape

from tests.corpora.test_workbooks import workbook

ADDED = ["answer", "score", "document", "page", "sentence"]
DOCUMENTS = "--documents=manuals"
LOG = pyarrow.list_(pyarrow.struct({"at": pyarrow.timestamp("ns")}))


@pytest.fixture
def answer(isdg, reader):
    """Returns the output's rows, and stderr."""

    def run(source, out, *options):
        if "\n" in source:
            Path("in").write_bytes(source.encode())
            source = "in"
        status, _, err = isdg("answer", "model", "--questions", source, "--out", out, *options)
        assert status == 0, err
        if out.endswith(".xlsx"):
            return openpyxl.load_workbook(out).worksheets[-1], err
        with Path(out).open(encoding="utf-8-sig", newline="") as file:
            if out.endswith(".jsonl"):
                return [json.loads(line) for line in file.read().splitlines()], err
            return list(csv.reader(file, delimiter="\t" if out.endswith(".tsv") else ",")), err

    return run


def test_every_row_keeps_its_place_and_those_without_an_answer_are_named(answer, reader):
    lines = ["Audit", "", "id,question", "007,A?", "", "2,", "3,B, or C?", '4,"D" is?', "5,A?"]
    lines += ["id,question", "6,Unmatched?", "7,Unknown?", "8,E?"]
    rows, err = answer("\r\n".join(lines), "out.csv", DOCUMENTS)
    none = [""] * 5
    assert rows == [
        ["Audit", "", "", *none],
        ["", "", "", *none],
        ["id", "question", "", *ADDED],
        ["007", "A?", "", "A?", "0.5000", "a.pdf", "3", "A?\n."],
        ["", "", "", *none],
        ["2", "", "", *none],
        ["3", "B", " or C?", *none],
        ["4", '"D" is?', "", *none],
        ["5", "A?", "", "A?", "0.5000", "a.pdf", "3", "A?\n."],
        ["id", "question", "", *none],
        ["6", "Unmatched?", "", "", "0.0000", "", "", ""],
        ["7", "Unknown?", "", "", "1.0000", "", "", ""],
        ["8", "E?", "", "E?", "0.5000", "a.pdf", "3", "E?\n."],
    ]
    assert reader.calls == [(["A?", "Unmatched?", "Unknown?", "E?"], None, None)]
    for note in (
        "blank: row 5",
        "could not be asked: 4 rows (6, 7, 8, 10)",
        "row 6: the question is empty",
        "same answer: row 9",
        "nothing in the documents matched: row 11",
        "the model found no answer: row 12",
    ):
        assert note in err


@pytest.mark.parametrize(
    ("text", "questions"),
    [
        ('question\nIf so, why?\n"Or, how?"\n', ["If so, why?", "Or, how?"]),
        ('question\n"Ulm" is?\n', ['"Ulm" is?']),
        ("#;Question\n1;If so, why?\n", ["If so, why?"]),
        ('question,"Notes\n(short)"\nWhy?,none\n', ["Why?"]),
        ("sep=;\nid;question\n1;Why?\n", ["Why?"]),
    ],
)
def test_tables_with_few_columns(answer, text, questions):
    rows, err = answer(text, "out.jsonl", DOCUMENTS)
    assert ([row["answer"] for row in rows], err) == (questions, "")


def test_the_users_own_answers_are_kept_however_often_a_table_is_answered(answer):
    answer("question,context,Answer,page\nWho?,It is so. Ask Ana,Eva,xii\n", "once.tsv")
    [row], err = answer("once.tsv", "twice.jsonl")
    own = {"Answer": "Eva", "page": "xii", "predicted_answer": "Ana", "sentence": "Ask Ana"}
    assert row.items() >= (own | {"predicted_answer_2": "Ana", "predicted_score": 0.75}).items()
    assert (len(row), "the model's is `predicted_answer_2`" in err) == (14, True)


def test_a_language_that_cannot_be_read_costs_only_its_rows(answer, reader):
    text = "Frage,context,lang\nA?,a,German\nB?,b,sw\nC?,c,\nD?,d,de\nE?,e,Gurman\n"
    rows, err = answer(text, "out.jsonl", "--columns=question=Frage", "--lang=es")
    assert [row["answer"] for row in rows] == ["a", None, "c", "d", None]
    assert reader.calls == [(["A?", "D?"], "de", "de"), (["B?"], "sw", "sw"), (["C?"], "es", "es")]
    assert "row 3: there is no parser" in err
    assert 'row 6: "gurman" is not a language' in err


def test_a_rows_language_is_not_taken_for_that_of_the_documents(answer, reader):
    answer("question,lang\nA?,en\n", "out.csv", DOCUMENTS)
    assert reader.calls == [(["A?"], None, "en")]


def test_with_documents_a_rows_language_is_that_of_its_question(answer, reader):
    answer("question,lang\nA?,en\nB?,\n", "out.csv", DOCUMENTS, "--lang=de")
    assert reader.calls == [(["A?"], "de", "en"), (["B?"], "de", "de")]


def test_json_values_keep_their_types_and_digits(answer):
    own = '{"id": 12345678901234567890123, "question": "Wo?", "n": [1.50, {"a": null}], "b": true'
    lines = [own + ', "s": "007\\u2028\\ud83d"}', '{"question": ["a"], "z": 7}', '{"question": "W']
    rows, err = answer("\n".join(lines), "out.jsonl", DOCUMENTS)
    assert Path("out.jsonl").read_text().startswith(lines[0][:-1] + ', "answer": "Wo?", "score"')
    assert (rows[0]["score"], rows[0]["page"]) == (0.5, 3)
    none = dict.fromkeys(ADDED)
    assert rows[1:] == [{"question": ["a"], "z": 7} | none, {"unread": lines[2]} | none]
    assert "2 rows (2, 3)" in err
    first, second = list(answer("in", "out.xlsx", DOCUMENTS)[0].values)[1:3]
    assert first[:4] == ("12345678901234567890123", "Wo?", '[1.50, {"a": null}]', True)
    assert (first[4], second[5]) == ("007\u2028\ufffd", 7)


def test_squad_and_parquet_give_a_row_for_each_question(answer):
    paragraph = {"context": "In Ulm", "qas": [{"id": 1, "question": "Wo?", "answers": []}]}
    squad = json.dumps({"data": [{"title": "T", "paragraphs": [paragraph]}]}, indent=1)
    [row], _ = answer(squad, "out.jsonl")
    assert row.items() >= {"title": "T", "id": 1, "answers": [], "answer": "Ulm"}.items()

    own = {"question": "Wo?", "day": date(2020, 5, 3), "sum": Decimal("1.50"), "n": 2**62, "x": [1]}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([own]), "in.parquet")
    [row], _ = answer("in.parquet", "out.jsonl", "--context=In Ulm")
    assert row.items() >= (own | {"day": "2020-05-03", "sum": 1.5, "answer": "Ulm"}).items()


def test_times_that_python_cannot_hold_are_kept_as_text(answer):
    """Without pandas, PyArrow has no Python value for nanoseconds either."""
    moment = 1_600_000_000_123_456_789
    columns = {
        "question": ["Wo?"],
        "context": ["In Ulm"],
        "end": pyarrow.array([253_402_387_200_000], pyarrow.timestamp("ms")),  # in the year 10000
        "at": pyarrow.array([moment], pyarrow.timestamp("ns")),
        "log": pyarrow.array([[{"at": moment}]], LOG),
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), "in.parquet")
    [row], _ = answer("in.parquet", "out.jsonl")
    assert (row["answer"], row["at"]) == ("Ulm", "2020-09-13 12:26:40.123456789")
    assert (row["end"][:11], row["log"]) == ("10000-01-02", [{"at": row["at"]}])


@pytest.mark.parametrize(
    "text",
    [
        "Questions\nWhy?\n",
        "Questions\n\nNo,Questions\n1,Why?\n",
        "Questions\nquestion\nWhy?\n",
        "Questions,kind\nWhy?,question\n",
        '{"questions": 1,\n"data": [{"Questions": "Why?"}]}',
    ],
)
def test_a_column_may_be_headed_questions_and_so_may_the_page(answer, text):
    assert [row["answer"] for row in answer(text, "out.jsonl", DOCUMENTS)[0]] == ["Why?"]


@pytest.mark.parametrize(
    ("values", "languages"),
    [
        (["Python"], [None]),
        (["Python", "Java", "Go", "SQL"], [None]),
        (["German", "Python", "de"], ["de", None]),
    ],
)
def test_a_language_column_may_be_about_something_else(answer, reader, values, languages):
    lines = (f"Q{number}?,In Ulm,{value}\n" for number, value in enumerate(values))
    rows, err = answer("question,context,language\n" + "".join(lines), "out.jsonl")
    assert [(row["language"], row["answer"]) for row in rows] == [(x, "Ulm") for x in values]
    assert ([lang for _, lang, _ in reader.calls], '"Python"' in err) == (languages, True)


def test_columns_that_share_a_heading_get_keys_of_their_own(answer):
    [row], _ = answer("question,note,note,note_2\nWo?,a,b,c\n", "out.jsonl", DOCUMENTS)
    assert row.items() >= {"note": "a", "note_3": "b", "note_2": "c"}.items()


def test_excel_can_open_the_csv_where_it_saves_semicolons(isdg, reader):
    Path("in").write_text("question;context\nWo?;In Köln\n", encoding="utf-16")
    _, out, _ = isdg("answer", "model", "--questions=in", "--out=out.csv")
    assert out == "out.csv: answered 1 of 1 questions\n"
    data = Path("out.csv").read_bytes()
    assert data.startswith(b'\xef\xbb\xbf"question";')
    assert data.endswith('"Köln";"0,7500";"";"";"In Köln"\r\n'.encode())


FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", " =1", "\n=1", "＝1", "-5 kg", "+49 30 1"]
PLAIN = [
    "-5",
    "+1,5",
    "-3e8",
    "-12 %",
    "-",
    "007",
    "a=b",
    "'=1",
    "#N/A",
    "1" * 20,
    "_x0041_",
    "\f.",
]


def test_no_cell_becomes_a_formula_and_no_other_is_changed(answer):
    lines = [json.dumps({"question": text, "=1": text}) + "\n" for text in FORMULAS + PLAIN]
    rows, _ = answer("".join(lines), "out.csv", DOCUMENTS)
    expected = [f"'{text}" for text in FORMULAS] + PLAIN
    assert [row[1:3] for row in rows] == [["'=1", "answer"], *([x, x] for x in expected)]
    assert [row[6] for row in rows[1:3]] == ["'=1+1\n.", "'+A1\n."]
    sheet, _ = answer("in", "out.xlsx", DOCUMENTS)
    assert {cell.data_type for column in "ABCG" for cell in sheet[column]} == {"s"}
    assert [unescape(cell.value) for cell in sheet["C"][1:]] == FORMULAS + PLAIN


def test_a_cell_too_long_for_excel_is_answered_whole_and_named(answer):
    context = "😀" * 20_000 + " Ulm"
    sheet, err = answer(f"question,context\nWo?,{context}\n", "out.xlsx")
    assert (sheet["B2"].value, sheet["C2"].value) == ("😀" * 16_383 + "…", "Ulm")
    assert "32,767 characters: 1 (B2)" in err
    assert answer("in", "out.csv")[0][1][1] == context


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--out=in.csv", "--overwrite", DOCUMENTS], "is the input"),
        (["--questions=in.xlsx#Q", "--out=in.xlsx", "--overwrite", DOCUMENTS], "is the input"),
        (["--out=mine.csv", "--overwrite", "--documents=mine.csv"], "is the input"),
        (["--out=mine.csv", DOCUMENTS], "--overwrite"),
        (["--out=out.xls", DOCUMENTS], "Use .xlsx, .csv"),
        (["--out=out.xlsx", "--questions=wide.csv", DOCUMENTS], "16,384 columns"),
        (["--out=out.csv", "--questions=mine.csv", DOCUMENTS], "row 2: the question is empty"),
        (["--out=out.csv"], "Give --documents"),
        (["--out=out.csv", "--columns=lang=Sprache", DOCUMENTS], 'no "Sprache" column'),
        (["--out=out.csv", "--documents=manual"], "manual: there is no such file"),
        (["--out=out.csv", "--top-k=2", DOCUMENTS], "leave out --top-k"),
        ([DOCUMENTS], "with --out"),
    ],
)
def test_what_is_refused_before_the_model_loads(isdg, options, words):
    Path("in.csv").write_text("question\nWo?\n")
    Path("mine.csv").write_text("id,question\n1,\n")
    Path("wide.csv").write_text("question,\nWo?,\n" + "," * 16_380 + "x")
    workbook(Q=[["question"], ["Wo?"]]).save("in.xlsx")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    status, _, err = isdg("answer", "no-model", "--questions=in.csv", *options)
    assert (status, words in err) == (1, True), err
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_its_own_output_is_replaced_until_someone_edits_it(answer, isdg):
    answer("question\nA?\n", "out.csv", DOCUMENTS)
    assert answer("question\nB?\n", "out.csv", DOCUMENTS)[0][1][1] == "B?"
    Path("out.csv").write_text("corrected")
    assert isdg("answer", "model", "--questions=in", "--out=out.csv", DOCUMENTS)[0] == 1
    assert answer("in", "out.csv", DOCUMENTS, "--overwrite")[0][1][1] == "B?"


def test_the_answers_may_lie_among_the_documents_but_replace_none(answer, isdg):
    for question in "AB":
        sheet, _ = answer(f"question\n{question}?\n", "manuals/answers.xlsx", DOCUMENTS)
        assert sheet["B2"].value == f"{question}?"
    Path("manuals/jug.txt").write_text("A jug.")
    Path("link.csv").symlink_to("manuals/jug.txt")
    options = ["--questions=in", "--out=link.csv", "--overwrite", DOCUMENTS]
    assert "part of the input" in isdg("answer", "model", *options)[2]
