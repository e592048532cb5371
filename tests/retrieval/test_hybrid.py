"""Retrieval across languages: the index, the Reader, `isdg retrieve` and the DataModule."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import pytest

import isdg as package
from isdg.core.schema import NO_MATCH, Document, Example
from isdg.corpora import documents, read_corpus
from isdg.corpora.writing import write_squad
from isdg.datamodules.selection import Selection
from isdg.models import collection, search
from isdg.retrieval import bm25, hybrid, stored
from isdg.retrieval.embedding import Embedder, sentences_to_embed
from isdg.retrieval.hybrid import HybridIndex, question_terms
from tests.conftest import ROOT
from tests.support.printing import write_pdf

MODEL = ROOT / "tests" / "fixtures" / "export-v1"
TEXTS = [
    *(f"Nichts von Belang, Nummer {number}." for number in "abcdef"),
    "Motten fliegen nachts.",
    "Es regnet. Fischotter schlafen im Tang. Das Ventil ist zu.",
    "The pump X200 holds its pressure.",
    "The pump K9 holds its pressure.",
    "* * *",
]


def index(model, **options):
    return HybridIndex([Document("", text) for text in TEXTS], Embedder(model), **options)


def load(model, **options):
    return package.load(MODEL, parser="flat", embedding_model=model, **options)


@pytest.fixture
def embedded(monkeypatch):
    """The sentences that any model embeds."""
    from sentence_transformers import SentenceTransformer

    seen, encode = [], SentenceTransformer.encode_document

    def noting(self, texts, **options):
        seen.extend(texts)
        return encode(self, texts, **options)

    monkeypatch.setattr(SentenceTransformer, "encode_document", noting)
    return seen


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "manuals").mkdir()
    for number, text in enumerate(TEXTS):
        (folder / f"{number:02}.txt").write_text(text)
    return folder


def test_meaning_crosses_languages_and_words_tell_near_twins_apart(toy_embedder):
    questions = ["Where do otters sleep?", "Welchen Druck hat die Pumpe K9?", "Who is the king?"]
    assert index(toy_embedder).search(questions) == [[7], [9, 8], []]
    assert index(toy_embedder, words=False).search(questions) == [[7], [8, 9], []]


@pytest.mark.parametrize("lang", [None, "de", "en"])
def test_a_question_loses_only_its_own_stop_words(lang):
    assert question_terms("When did the war end in Germany?", lang) == ["war", "end", "germa"]


def test_long_sentences_are_embedded_whole_in_parts():
    words = [f"w{number}" for number in range(300)]
    parts = sentences_to_embed(f"Short. {' '.join(words).capitalize()}\n\n---")
    assert " ".join(parts[1:]).lower().split() == words
    assert max(len(part.split()) for part in parts) < 90


@pytest.mark.parametrize(
    "options", [{}, {"retriever": "embedding"}, {"ranker": "truncate"}, {"ranker": "embedding"}]
)
def test_the_reader_reads_only_what_matches(toy_embedder, folder, monkeypatch, options):
    warnings = []
    monkeypatch.setattr(search.log, "warning", warnings.append)
    questions = ["Who is the king?", "Where do otters sleep?"]
    none, found = load(toy_embedder, **options)(questions, documents=folder, lang="de", top_k=9)
    assert (none, {one.document for one in found}) == ([NO_MATCH], {"07.txt"})
    assert all(one.text == TEXTS[7][one.start : one.end] in one.sentence for one in found)
    assert warnings == ['warning: nothing in the documents matches "Who is the king?".']


def test_the_best_paragraphs_of_a_long_document_are_found_across_languages(toy_embedder, tmp_path):
    pages = [["Nichts von Belang."], [], ["Es regnet. Die Pumpe hat 12 bar. Gut."], ["Ende gut."]]
    path = write_pdf(tmp_path / "a.pdf", pages)
    reader = load(toy_embedder, paragraphs=1, paragraph_words=8)
    [best] = reader("Which pump?", documents=[path], lang="en")
    assert (best.text, best.page, best.sentence) == ("12 bar", 3, "Die Pumpe hat 12 bar.")
    assert documents.read_documents([path])[0].text[best.start : best.end] == best.text


def test_the_paragraphs_come_from_no_more_than_the_top_documents(toy_embedder):
    reader = load(toy_embedder, top_documents=1)
    found = reader("Welche Pumpe K9?", documents=TEXTS, lang="de", top_k=20)
    assert {one.document for one in found} == {9}


def test_no_model_is_loaded_for_bm25_or_for_a_few_documents_that_share_a_word(tmp_path, cache):
    ask = {"question": "How many moths?", "lang": "en"}
    assert load(tmp_path)(documents=["ab cde.", "moth 12 cde."], **ask)[0].text == "12"
    assert load(tmp_path, retriever="bm25")(documents=TEXTS, **ask) == [NO_MATCH]
    assert not cache.exists()


def test_only_what_changed_is_read_and_embedded_again(toy_embedder, folder, embedded, monkeypatch):
    reads, read = [], collection.read_with_warnings
    monkeypatch.setattr(
        collection, "read_with_warnings", lambda paths: reads.append(1) or read(paths)
    )
    monkeypatch.setattr(documents, "_SETTLED_NS", 0)
    ask = {"question": "Do moths fly?", "documents": folder, "lang": "en"}
    reader = load(toy_embedder)
    first = reader(**ask)
    assert sorted(embedded) == sorted({*chain(*map(sentences_to_embed, TEXTS)), "* * *"})
    embedded.clear()
    assert (reader(**ask), len(reads)) == (first, 1)
    assert (load(toy_embedder)(**ask), embedded) == (first, [])
    time.sleep(0.02)  # a tick of the file system's clock
    (folder / "06.txt").write_text("Sonnen stehen morgens.")  # of the same size
    assert (reader(**ask), embedded) == ([NO_MATCH], ["Sonnen stehen morgens."])


@pytest.mark.parametrize("retriever", ["hybrid", "bm25"])
def test_a_large_index_serves_later_processes(toy_embedder, folder, cache, monkeypatch, retriever):
    monkeypatch.setattr(documents, "_SETTLED_NS", 0)
    monkeypatch.setattr(stored, "MIN_CHARACTERS", 0)
    monkeypatch.setattr(stored, "_FILES_KEPT", 3)
    monkeypatch.setattr(documents.log, "warning", (warnings := []).append)
    (folder / "cut.pdf").write_bytes(b"%PDF-")
    write_pdf(folder / "z.pdf", [[], ["Zebra ab 12 cde."]])

    def ask():
        return load(toy_embedder, retriever=retriever)("Zebra?", documents=folder, lang="de")

    [first] = ask()
    with monkeypatch.context() as unused:
        for module, name in [
            (collection, "read_with_warnings"),
            (search, "split_document"),
            (hybrid, "postings"),
            (bm25, "postings"),
        ]:
            unused.setattr(module, name, None)
        assert (ask(), first.page) == ([first], 2)
    assert ["cut.pdf" in warning for warning in warnings] == [True, True]
    for path in cache.glob("indexes/*"):
        data = path.read_bytes()
        path.write_bytes(data[:200] + bytes([data[200] ^ 1]) + data[201:])
    assert ask() == [first]
    (folder / "z.pdf").unlink()
    assert (ask(), len([*cache.glob("indexes/*")])) == ([NO_MATCH], 3)


def test_a_file_that_was_just_written_is_not_trusted_to_stay(folder):
    assert documents.stamp([folder]) is None


def test_a_damaged_or_unwritable_cache_changes_no_result(toy_embedder, cache, monkeypatch):
    expected = index(toy_embedder).search(["Do moths fly?"])
    for path in cache.rglob("*.chunk"):
        path.write_bytes(path.read_bytes()[:-100])
    assert index(toy_embedder).search(["Do moths fly?"]) == expected == [[6]]
    monkeypatch.setenv("ISDG_CACHE", str(path))  # a file
    assert index(toy_embedder).search(["Do moths fly?"]) == expected


def test_threads_share_one_index(toy_embedder, embedded):
    reader, questions = load(toy_embedder), ["Do moths fly?", "Do otters sleep?"] * 4
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda one: reader(one, documents=TEXTS, lang="de"), questions))
    assert [best.document for [best] in found] == [6, 7] * 4
    assert len(embedded) == len(set(embedded))


@pytest.mark.parametrize(
    ("languages", "options", "retriever"),
    [
        ({"lang": "de", "question_lang": "de"}, [], "bm25"),
        ({"lang": "de", "question_lang": "en"}, [], "hybrid"),
        ({}, [], "hybrid"),
        ({"lang": "de"}, ["--documents", "more.txt"], "hybrid"),
        ({"lang": "de"}, ["--documents", "more.txt", "--lang=de"], "bm25"),
        ({"lang": "de"}, ["--documents", "de"], "bm25"),
        ({"lang": "de"}, ["--documents", "ru", "--lang=de"], "hybrid"),
    ],
)
def test_retrieve_keeps_bm25_only_within_a_known_language(
    toy_embedder, tmp_path, monkeypatch, isdg, languages, options, retriever
):
    monkeypatch.chdir(tmp_path)
    write_squad(
        [Example("q", "Where do otters sleep?", (TEXTS[7],), **languages)], tmp_path / "q.json"
    )
    for name in ("more.txt", "de/a.txt", "ru/a.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(TEXTS[6])
    command = "retrieve", "q.json", "out", "--embedding-model", toy_embedder, "--json"
    assert json.loads(isdg(*command, *options)[1])["retriever"] == retriever
    [written] = read_corpus(tmp_path / "out").examples
    assert written.contexts == (TEXTS[7] if retriever == "hybrid" else "",)


@pytest.mark.parametrize(
    ("ranker", "lang", "question_lang", "best"),
    [
        (None, "de", "en", 7),
        (None, None, None, 7),
        (None, "de", "de", 0),
        ("linear", "de", "en", 0),
    ],
)
def test_a_sets_default_ranker_follows_its_languages(
    toy_embedder, ranker, lang, question_lang, best
):
    example = Example("q", "Otters sleep?", tuple(TEXTS), lang=lang, question_lang=question_lang)
    selection = Selection(ranker, paragraphs=1, embedding_model=str(toy_embedder))
    assert selection.for_documents()(example).contexts == (TEXTS[best],)
