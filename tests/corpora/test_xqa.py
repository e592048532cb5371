"""The two streamed formats: XQA and TyDi QA's primary task."""

import gzip
import json
from pathlib import Path

import pytest

from isdg.core import limits
from isdg.core.errors import IsdgError
from isdg.core.schema import Example, Gold
from isdg.corpora import open_corpus, read_corpus
from tests.support.writing import write_xqa

ASKED = [
    {"question": "<Query> liegt am Rhein", "answers": ["Köln", "Cöln"], "extra": 1},
    {"question": "Wann?", "answers": [1248]},
]
RETRIEVED = [
    [{"document": "Köln\u2028liegt\x85am Rhein", "document_id": "Köln"}, {"document": "Bonn"}],
    [{"document": "1248", "id": [1, 0]}],
]
EXPECTED = (
    Example(
        "dev_0",
        "<Query> liegt am Rhein",
        ("Köln\u2028liegt\x85am Rhein", "Bonn"),
        (Gold("Köln"), Gold("Cöln")),
    ),
    Example("dev_1", "Wann?", ("1248",), (Gold("1248"),)),
)


def lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def split(folder, asked=ASKED, retrieved=RETRIEVED, name="dev", encode=str.encode):
    folder.mkdir(exist_ok=True)
    for ending, rows in ((".txt", asked), ("_doc.json", retrieved)):
        data = rows if isinstance(rows, bytes) else encode(lines(rows))
        (folder / f"{name}{ending}").write_bytes(data)
    return folder / f"{name}.txt"


@pytest.mark.parametrize("name", ["dev.txt", "dev_doc.json", ""])
def test_a_split_is_named_by_either_file_or_its_folder(tmp_path, name):
    split(tmp_path)
    corpus = open_corpus(tmp_path / name)
    assert tuple(corpus) == tuple(corpus) == EXPECTED
    assert [example.sources for example in corpus] == [("Köln", "1"), ()]
    assert (corpus.scorer, corpus.open_domain) == ("triviaqa", True)
    assert corpus.files == (tmp_path / "dev.txt", tmp_path / "dev_doc.json")


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").rstrip().encode("utf-8-sig"),
        lambda text: text.replace("\n", "\n\n").encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_other_ways_to_save_a_split(tmp_path, encode):
    assert read_corpus(split(tmp_path, encode=encode)).examples == EXPECTED


def test_one_half_may_be_gzipped(tmp_path):
    split(tmp_path, retrieved=gzip.compress(lines(RETRIEVED).encode()))
    packed = (tmp_path / "dev_doc.json").rename(tmp_path / "dev_doc.json.gz")
    for path in (packed, tmp_path / "dev.txt", tmp_path):
        assert read_corpus(path).examples == EXPECTED


def test_several_splits_or_half_of_one_are_refused(tmp_path):
    split(tmp_path), split(tmp_path, name="test")
    with pytest.raises(IsdgError, match=r"Name one of dev\.txt, test\.txt"):
        read_corpus(tmp_path)
    (tmp_path / "dev_doc.json").unlink(), (tmp_path / "test.txt").unlink()
    with pytest.raises(IsdgError, match=r"dev_doc\.json is missing"):
        read_corpus(tmp_path / "dev.txt")
    with pytest.raises(IsdgError, match=r"test\.txt is missing"):
        read_corpus(tmp_path / "test_doc.json")


@pytest.mark.parametrize(
    ("folder", "option", "lang"),
    [("ta", None, "ta"), ("ta", "de", "de"), ("out", None, None), ("qa", None, None)],
)
def test_the_language_is_the_option_or_the_folder(tmp_path, folder, option, lang):
    example = read_corpus(split(tmp_path / folder), lang=option).examples[0]
    assert (example.lang, example.question_lang) == (lang, lang)


@pytest.mark.parametrize(
    ("asked", "retrieved", "message"),
    [
        (ASKED, RETRIEVED[:1], r"dev\.txt: line 2 has no partner in .*dev_doc\.json"),
        (ASKED[:1], RETRIEVED, r"dev_doc\.json: line 2 has no partner in .*dev\.txt"),
        (ASKED, b'[]\n[{"document": "\xe9"}]', r"dev_doc\.json: line 2 is not valid UTF-8"),
        (ASKED, gzip.compress(b"[]\n[]\n")[:-9], r"dev_doc\.json: the gzip data is damaged"),
        ([], [], "holds no questions"),
    ],
)
def test_faults_name_file_and_line(tmp_path, asked, retrieved, message):
    with pytest.raises(IsdgError, match=message):
        read_corpus(split(tmp_path, asked, retrieved))


@pytest.mark.parametrize(
    ("asked", "retrieved", "message"),
    [
        (ASKED, b'[]\n[{"document": "cut', "in dev_doc.json, line 2, column 15 is not valid JSON"),
        (ASKED, [[], [{"text": "a"}]], "line 2 of dev_doc.json, is not a list of objects"),
        ([ASKED[0], ["Wann?"]], RETRIEVED, "on line 2, there is no object"),
        ([ASKED[0], {"question": " "}], RETRIEVED, "on line 2, the question is empty"),
        ([ASKED[0], {"question": "?", "id": "dev_0"}], RETRIEVED, "line 2, an earlier question"),
    ],
)
def test_a_bad_line_is_left_out_and_announced_once(tmp_path, warned, asked, retrieved, message):
    corpus = open_corpus(split(tmp_path, asked, retrieved))
    assert [example.id for example in (*corpus, *corpus)] == ["dev_0", "dev_0"]
    [note], [warning] = corpus.left_out, warned
    assert message in note.message and f'left out 1 of 2 questions ("{note.id}")' in warning


@pytest.mark.parametrize(
    ("folder", "asked", "scorer"),
    [
        ("zh", {"question": "<Query>是首都"}, "triviaqa"),
        ("out", {"question": "<Query> is big", "lang": "en"}, "triviaqa"),
        ("ja", {"question": "<Query>は首都だ"}, "unicode"),
        ("out", {"question": "<Query>は首都だ", "lang": "ja"}, "unicode"),
        ("out", {"question": "首都は？", "id": "q1"}, "unicode"),
        ("zh", {"question": "首都是哪里？"}, "unicode"),
    ],
)
def test_only_xqas_own_kind_of_question_gets_its_scorer(tmp_path, folder, asked, scorer):
    assert open_corpus(split(tmp_path / folder, [asked], [[]])).scorer == scorer


def test_a_line_is_limited_and_the_file_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 200)
    examples = iter(open_corpus(split(tmp_path, ASKED, [RETRIEVED[0], [{"document": "a" * 200}]])))
    assert next(examples) == EXPECTED[0]
    with pytest.raises(IsdgError, match="line 2 is longer than the limit of 200"):
        next(examples)


def test_questions_without_documents_are_kept(tmp_path):
    corpus = read_corpus(split(tmp_path, ASKED, [[], [{"document": None}, {"document": "a"}]]))
    assert [example.contexts for example in corpus.examples] == [("",), ("", "a")]
    assert [(note.id, note.kind) for note in corpus.repairs] == [("dev_0", "no-documents")]


def test_the_added_keys_are_read_and_written_as_released(tmp_path):
    stored = Path(__file__).parents[1] / "fixtures" / "xqa-v1"
    examples = read_corpus(stored).examples
    assert [(e.id, e.question_lang, e.unanswerable, e.answers[:1]) for e in examples] == [
        ("dev_0", "de", False, (Gold("Köln"),)),
        ("q7", "en", True, ()),
        ("dev_2", "de", False, (Gold("NULL"),)),
    ]
    assert write_xqa(examples, tmp_path, "dev") == 3
    for name in ("dev.txt", "dev_doc.json"):
        assert (tmp_path / name).read_text("utf-8") == (stored / name).read_text("utf-8")


def test_check_and_score_on_xqa(tmp_path, isdg):
    path = split(tmp_path / "zh", [{"question": "<Query>", "answers": ["北京"]}], [[]])
    (tmp_path / "p.json").write_text(json.dumps({"dev_0": "北京大学"}))
    assert json.loads(isdg("check", path, "--json")[1])["languages"] == {"zh": 1}
    assert "F1 66.67\nscorer: triviaqa" in isdg("score", path, tmp_path / "p.json")[1]


def tydi_row(id_, *annotations, language="russian", text="Ёж живёт в лесу"):
    return {
        "annotations": [
            {
                "minimal_answer": {"plaintext_start_byte": start, "plaintext_end_byte": end},
                "yes_no_answer": verdict,
            }
            for start, end, verdict in annotations
        ],
        "document_plaintext": text,
        "document_title": "Ёж",
        "example_id": id_,
        "language": language,
        "question_text": "Где?",
    }


NOTHING = (-1, -1, "NONE")
TYDI = [
    tydi_row(-9063198863303558281, NOTHING, (19, 27, "NONE"), (15, 27, "NONE"), (18, 27, "NONE")),
    tydi_row(2, NOTHING, NOTHING),
    tydi_row(3, (-1, -1, "YES"), NOTHING),
    tydi_row(4, (1, 3, "NONE"), (-1, -1, "NO"), language="finnish", text="ää on"),
    tydi_row(5, language="thai"),
]


@pytest.fixture
def tydi(tmp_path):
    path = tmp_path / "tydi.jsonl.gz"
    path.write_bytes(gzip.compress(lines(TYDI).encode()))
    return path


def test_tydi_annotations_become_spans_of_characters(tydi):
    corpus = read_corpus(tydi)
    assert [(e.id, e.lang, e.answers, e.unanswerable) for e in corpus.examples] == [
        ("-9063198863303558281", "ru", (Gold("лесу", 11), Gold("в лесу", 9)), False),
        ("2", "ru", (), True),
        ("3", "ru", (), True),
        ("4", "fi", (Gold("ää", 0),), False),
        ("5", "th", (), False),
    ]
    assert [(n.id, n.kind) for n in corpus.repairs] == [("3", "yes-no"), ("4", "cut-character")]
    assert (corpus.examples[0].sources, corpus.open_domain) == (("Ёж",), False)


@pytest.mark.parametrize("indent", [None, 2])
def test_tydi_saved_as_one_array_gives_the_same_questions(tydi, tmp_path, indent):
    (array := tmp_path / "tydi.json").write_text(json.dumps(TYDI, indent=indent))
    assert read_corpus(array).examples == read_corpus(tydi).examples
    array.write_text(array.read_text()[:-1])
    with pytest.raises(IsdgError, match=r"tydi\.json: line \d+, column \d+ is not valid JSON"):
        read_corpus(array)


def test_a_tydi_language_is_selected(tydi, tmp_path, isdg):
    (tmp_path / "p.json").write_text(json.dumps({"4": "ää"}))
    assert "match 100.00" in isdg("score", tydi, tmp_path / "p.json", "--lang", "fi")[1]
    with pytest.raises(IsdgError, match="Choose one of fi, ru, th"):
        read_corpus(tydi, lang="de")


def test_check_lists_every_tydi_problem(tmp_path, isdg):
    rows = [tydi_row(1, (0, 99, "NONE")), tydi_row(2, ("x", 1, "NONE")), *TYDI[2:3]]
    (tmp_path / "a.jsonl").write_text(lines(rows), encoding="utf-8")
    status, out, _ = isdg("check", tmp_path / "a.jsonl")
    assert status == 1 and "questions: 3\n" in out and "repairs: yes-no 1\n" in out
    assert "problems: bad-offset 1, bad-field 1\n" in out and '"2": on line 2' in out


def test_the_published_tydi_sample(shared):
    examples = read_corpus(shared / "data/tydiqa-primary/tiny_dev.jsonl.gz").examples
    golds = [(example, gold) for example in examples for gold in example.answers]
    assert len({example.lang for example in examples}) == 11 and len(golds) == 5
    assert all(example.contexts[0].startswith(gold.text, gold.start) for example, gold in golds)
