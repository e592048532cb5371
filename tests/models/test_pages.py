"""What is read of a document that has pages."""

import pytest

from isdg.core.schema import Answer, Document, Example
from isdg.models import search
from isdg.retrieval.embedding import Embedder
from tests.support.toy_embedder import save_embedder

PAGES = ["Pump 1\n\nOwner: Ana\n\n", "Pump 2\n\nOwner: Ben, who uses ", "it daily.\n\n", "Pump 3"]
STARTS = tuple(len("".join(PAGES[:number])) for number in range(len(PAGES)))


@pytest.mark.parametrize("retriever", ["hybrid", "bm25"])
def test_pages_are_read_apart_unless_a_paragraph_runs_on(tmp_path, monkeypatch, retriever):
    document = Document("pumps.pdf", "".join(PAGES), STARTS)
    monkeypatch.setattr(search.Collections, "__call__", lambda *_: (document,))
    finder = search.DocumentSearch(
        retriever=retriever,
        ranker=None,
        embedder=Embedder(save_embedder(tmp_path)),
        top_documents=10,
        paragraphs=5,
        paragraph_words=400,
    )

    def read(examples):
        [example] = examples
        expected = ["Pump 1\n\nOwner: Ana", "Pump 2\n\nOwner: Ben, who uses it daily.", "Pump 3"]
        assert sorted(example.contexts) == expected
        return [[(Answer("2", 5, 6, 1.0), example.contexts.index(expected[1]))]]

    [[answer]] = finder.answer([Example("q", "Which pump has Ben?", ())], "pumps.pdf", read)
    assert (answer.page, document.text[answer.start - 5 : answer.end]) == (2, "Pump 2")
