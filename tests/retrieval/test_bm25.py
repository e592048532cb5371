import gzip
import json
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from isdg.core.digests import draw_sample
from isdg.core.errors import IsdgError
from isdg.core.schema import Document, Example, Gold
from isdg.corpora import documents, read_corpus
from isdg.corpora.documents import read_documents
from isdg.corpora.writing import write_squad
from isdg.retrieval.bm25 import Index
from tests.conftest import ROOT
from tests.support.writing import write_xqa

TEXTS = ["llama llama wool", "llama herd grass grass river", "river otter", "otter river", "moth"]


def index(texts=TEXTS, lang="en"):
    return Index([Document(f"d{i}", text) for i, text in enumerate(texts)], lang)


def bm25(query, text):
    words, mean = text.split(), sum(len(other.split()) for other in TEXTS) / len(TEXTS)
    score = 0
    for term in query.split():
        holders, uses = sum(term in other.split() for other in TEXTS), words.count(term)
        idf = math.log(1 + (len(TEXTS) - holders + 0.5) / (holders + 0.5))
        score += idf * uses / (uses + 1.5 * (0.25 + 0.75 * len(words) / mean))
    return score


@pytest.mark.parametrize("query", ["llama", "river", "grass otter", "moth wool", "unheard", ""])
def test_what_matches_comes_in_the_order_of_bm25_with_ties_in_collection_order(query):
    matching = [i for i in range(5) if bm25(query, TEXTS[i])]
    expected = sorted(matching, key=lambda i: -bm25(query, TEXTS[i]))
    assert index().search([f"The {query.upper()}?"]) == [expected]
    assert index().search([query], k=1) == [expected[:1]]


def test_chinese_and_collections_without_words():
    assert index(["上海很大", "北京是首都"], "zh").search(["首都是哪里"], 1) == [[1]]
    assert index(["the", "..."]).search(["the moth"]) == [[]]
    with pytest.raises(IsdgError, match="collection is empty"):
        index([])


@pytest.mark.parametrize(
    ("lang", "question", "text"),
    [
        ("ar", "اين تقع اسبانيا؟", "إسبانيا بلد كبير."),
        ("fa", "كرمان كجاست؟", "کرمان شهر است."),
        ("ja", "市長は？", "横浜市長選は夏だ。"),
        ("ja", "ビルは？", "ビルディングが高い。"),
        ("zh", "大学在哪？", "大学生很多。"),
        ("ko", "꽃은 언제 피나?", "봄에 꽃이 핀다."),
        ("ru", "Где реки?", "Он живёт у рек."),
    ],
)
def test_a_word_is_found_in_another_form(lang, question, text):
    for named in (lang, None):
        assert index(["moth", text], named).search([question], 1) == [[1]]


def test_threads_find_what_one_does():
    words = [f"{a}{b}ation" for a in "bcdfghklmnprst" for b in ("ol", "im", "ur", "an", "et")]
    texts = [f"{word}s 北京" for word in words]
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda word: index(texts).search([f"{word}al"], 1), words[:16])
    assert list(found) == [[[number]] for number in range(16)]


def test_answers_follow_their_document():
    example = Example("q", "otter", ("otter river",), (Gold("river", 6),))
    [kept], [lost] = index().attach([example], k=2), index().attach([example], k=1)
    assert (kept.sources, kept.answers) == (("d2", "d3"), (Gold("river", 6, 1),))
    assert (lost.contexts, lost.answers) == (("river otter",), (Gold("river"),))


@pytest.mark.parametrize("gold", ["moth", "a moth from elsewhere"])
def test_a_forced_document_takes_any_place(gold):
    examples = [Example(f"q{i}", "llama", (gold,), sources=("d4",)) for i in range(20)]
    attached = list(index().attach(examples, k=3, force_gold=True))
    assert {example.contexts.index(gold) for example in attached} == {0, 1, 2}
    assert {frozenset(example.sources) for example in attached} == {frozenset({"d0", "d1", "d4"})}


@pytest.fixture
def questions(tmp_path):
    rows = [
        ("Llama", "Llamas hum.", "Which animals hum?", "Llamas"),
        ("Llama", "They live in Peru.", "Where do llamas live?", "Peru"),
        ("Otter", "It swims in Peru.", "Where do llamas travel?", "Peru"),
        ("Moth", "It flies at night.", "When do llamas sleep?", "night"),
    ]
    examples = [
        Example(f"q{i}", question, (text,), (Gold(answer),), lang="en", sources=(title,))
        for i, (title, text, question, answer) in enumerate(rows)
    ]
    write_squad(examples, tmp_path / "questions.json")
    return tmp_path / "questions.json"


def test_documents_come_from_folders_lists_and_corpora(tmp_path, questions):
    notes = tmp_path / "notes"
    (notes / "sub").mkdir(parents=True)
    (notes / "a.txt").write_bytes("Käse\r\nBrot".encode("utf-8-sig"))
    (notes / "sub/b.md.gz").write_bytes(gzip.compress(b"packed"))
    for name, data in (("empty.txt", b""), (".hidden.txt", b"x"), ("c.png", b"\x89PNG")):
        (notes / name).write_bytes(data)
    rows = [{"text": "Käse Brot"}, {"title": "Moth", "text": "other"}, {"document": "third"}]
    (tmp_path / "list.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert read_documents([notes, tmp_path / "list.jsonl", questions]) == [
        Document("a.txt", "Käse\r\nBrot"),
        Document("sub/b.md.gz", "packed"),
        Document("Moth", "other"),
        Document("list.jsonl:3", "third"),
        Document("Llama", "Llamas hum.\nThey live in Peru."),
        Document("Otter", "It swims in Peru."),
        Document("Moth (2)", "It flies at night."),
    ]


def test_linked_folders_are_read_and_all_that_is_left_out_is_named(tmp_path, monkeypatch):
    warnings = []
    monkeypatch.setattr(documents.log, "warning", warnings.append)
    files = {"notes/z/a.txt": "Ants", "far/b.txt": "Bees", "beside.txt": "Cats"}
    files |= {"notes/.old/c.txt": "Dogs", "notes/d.odt": "Eels", "notes/e.txt": "\n"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    links = {"notes/near": "../far", "far/back": "../notes", "notes/up": "..", "notes/alias": "z"}
    for name, target in (links | {"notes/lost.txt": "nowhere", "notes/self": "self"}).items():
        (tmp_path / name).symlink_to(target)
    assert read_documents([tmp_path / "notes"]) == [
        Document("near/b.txt", "Bees"),
        Document("z/a.txt", "Ants"),
    ]
    assert [warning.rpartition(": ")[2] for warning in warnings] == [
        ".old.",
        "alias, near/back, up.",
        "lost.txt, self.",
        "d.odt.",
        "e.txt.",
    ]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.jsonl", b'{"text": "a"}\n{"body": "b"}', r"a\.jsonl: on line 2, .* no `text`"),
        ("a.txt", b"caf\xe9 au lait", r"a\.txt: line 1 is not valid UTF-8"),
        ("a.json", b'[\n{"text": "a"},\n{}\n]', r"a\.json: in item 2, .* no `text`"),
        ("a.pdf", b"%PDF-1.7", "damaged"),
        ("a.dat", b"text \0 and more", "not a text file"),
        ("a.txt", b" \n", "no document with text"),
    ],
)
def test_faulty_documents_are_named(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(IsdgError, match=message):
        read_documents([tmp_path / name])


@pytest.mark.parametrize(
    ("options", "forced", "answer_recall"), [([], 0, 75), (["--force-gold"], 2, 100)]
)
def test_the_report_counts_recall_before_forcing(
    questions, tmp_path, isdg, options, forced, answer_recall
):
    (tmp_path / "more.txt").write_text("Bats squeak.")
    more = "--lang=en", "--documents", tmp_path / "more.txt", questions
    _, out, _ = isdg("retrieve", questions, tmp_path / "o", *more, "--top", 1, "--json", *options)
    assert json.loads(out) == {
        "questions": 4,
        "documents": 4,
        "retriever": "bm25",
        "top": 1,
        "unmatched": 0,
        "gold_recall": 50,
        "forced": forced,
        "answer_recall": answer_recall,
    }
    example = read_corpus(tmp_path / "o").examples[1]
    assert (example.id, example.contexts) == ("q1", ("Llamas hum.\nThey live in Peru.",))


def test_a_sample_is_seeded_and_searches_the_whole_collection(questions, tmp_path, isdg):
    def sampled(seed):
        isdg("retrieve", questions, tmp_path / "o", "--sample", 2, "--seed", seed, "--overwrite")
        return read_corpus(tmp_path / "o").examples

    assert [[one.id for one in sampled(seed)] for seed in (0, 2)] == [
        sorted(draw_sample(["q0", "q1", "q2", "q3"], 2, seed)) for seed in (0, 2)
    ]
    assert sampled(0) != sampled(2)
    assert [len(example.contexts) for example in sampled(0)] == [1, 1]
    write_xqa([Example("q", "?", ("Otters swim.", "Moths fly."))], tmp_path / "two", "dev")
    assert "not known" in isdg("retrieve", tmp_path / "two", tmp_path / "p", "--force-gold")[2]


def test_the_own_articles_can_be_left_out(questions, tmp_path, isdg):
    (tmp_path / "more.txt").write_text("Bats sleep at night.")
    command = "retrieve", questions, tmp_path / "o", "--no-own", "--lang=en"
    assert "--documents" in isdg(*command)[2]
    out = isdg(*command, "--documents", tmp_path / "more.txt")[1]
    assert "collection: 1\n" in out and "at 10: 0.0%" in out and "documents: 25.0%" in out
    assert "have no documents: 3\n" in out
    assert [one.contexts for one in read_corpus(tmp_path / "o").examples[2:]] == [
        ("",),
        ("Bats sleep at night.",),
    ]


def test_a_folder_gives_its_splits_and_its_text_files(tmp_path):
    write_xqa([Example("q", "?", ("Otters swim.",), sources=("Otter",))], tmp_path, "dev")
    (tmp_path / "moth.txt").write_text("Moths fly.")
    assert read_documents([tmp_path]) == [
        Document("Otter", "Otters swim."),
        Document("moth.txt", "Moths fly."),
    ]


@pytest.mark.parametrize(
    ("name", "warns"), [("xquad.ru.json", True), ("ru/a.json", True), ("xquad.de.json", False)]
)
def test_documents_named_for_another_language(tmp_path, isdg, name, warns):
    write_squad([Example("q", "?", ("Выдры плавают.",))], tmp_path / name)
    write_squad([Example("q", "?", ("Otter schwimmen.",))], tmp_path / "own/xquad.de.json")
    options = "--retriever=bm25", "--documents", tmp_path / name
    _, _, err = isdg("retrieve", tmp_path / "own/xquad.de.json", tmp_path / "o", *options)
    assert ("says it is in ru, but it is used as de" in err) == warns


def test_a_program_that_set_up_logging_sees_no_debug_lines():
    code = "import logging, isdg.retrieval.bm25 as m; logging.basicConfig(); m.postings([['a']])"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
