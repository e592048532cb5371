"""Compare paragraph rankers: the percentage of questions with an answer in the best paragraphs."""

import argparse
import json
import logging
from collections.abc import Sequence
from math import inf
from typing import Any

from isdg.commands import options
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.progress import progress
from isdg.core.schema import Example
from isdg.core.words.answers import find_answers
from isdg.corpora import open_corpus
from isdg.evaluation.tables import table
from isdg.retrieval.embedding import DEFAULT_MODEL, Embedder
from isdg.retrieval.rankers import LEXICAL_RANKERS, RANKERS, Candidates, RankerName

log = logging.getLogger(__name__)

_DEPTHS = {"1": 1, "5": 5, "16": 16, "all": inf}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a data file with answers")
    options.add_corpus(parser)
    rankers = f"any of {', '.join(RANKERS)}; default: the first five"
    add("--ranker", nargs="+", action="extend", choices=RANKERS, metavar="NAME", help=rankers)
    add("--words", type=int, default=400, help="the most words in a paragraph; default: 400")
    add("--embedding-model", default=DEFAULT_MODEL, metavar="NAME", help="for embedding and hybrid")
    options.add_prompts(parser)
    add("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    corpus = open_corpus(args.file, **options.corpus(args))
    rankers = list(dict.fromkeys(args.ranker or LEXICAL_RANKERS))
    embedder = Embedder(args.embedding_model, **options.prompts(args), store_questions=True)
    ranks: list[dict[RankerName, float]] = []
    skipped = paragraphs = 0
    without_language = False
    for example in progress("Ranking", corpus, unit="questions"):
        without_language |= example.lang is None
        if example.answers:
            candidates = Candidates(example, args.words, embedder)
            ranks.append(answer_ranks(example, candidates, rankers))
            paragraphs += len(candidates.paragraphs)
        else:
            skipped += 1
    if not ranks:
        raise IsdgError(
            f"no question in {printable(corpus.path)} has an answer, so there is no recall to "
            "measure. Choose a file with answers."
        )
    if without_language:
        log.warning("warning: the language is unknown, so no stop words were removed. Set --lang.")
    report = {
        "questions": len(ranks),
        "skipped": skipped,
        "words": args.words,
        "paragraphs_per_question": paragraphs / len(ranks),
        "recall": {ranker: _recall([one[ranker] for one in ranks]) for ranker in rankers},
    }
    print(json.dumps(report) if args.json else _summary(report))


def answer_ranks(
    example: Example, candidates: Candidates, rankers: Sequence[RankerName]
) -> dict[RankerName, float]:
    """Find each ranker's first paragraph with an answer, counted from 0. Without one it is `inf`.

    An annotated answer counts even inside a word, where `find_answers` does not look.
    """
    aliases = {gold.text for gold in example.answers}
    holds = [
        any(gold.context == document and paragraph.contains(gold) for gold in example.answers)
        or bool(find_answers(paragraph.text, aliases, example.lang))
        for document, paragraph in zip(candidates.documents, candidates.paragraphs, strict=True)
    ]
    if not any(holds):
        return dict.fromkeys(rankers, inf)
    return {
        name: [holds[index] for index in candidates.order(name)].index(True) for name in rankers
    }


def _recall(ranks: list[float]) -> dict[str, float]:
    found = {name: sum(rank < depth for rank in ranks) for name, depth in _DEPTHS.items()}
    return {name: 100 * count / len(ranks) for name, count in found.items()}


def _summary(report: dict[str, Any]) -> str:
    header = ["answer recall", *(name if name == "all" else f"at {name}" for name in _DEPTHS)]
    rows = [
        [ranker, *(f"{value:.1f}" for value in recall.values())]
        for ranker, recall in report["recall"].items()
    ]
    return (
        f"{table(header, rows, labels=1)}\n"
        f"questions: {report['questions']:,}, skipped for having no answer: {report['skipped']:,}, "
        f"paragraphs a question: {report['paragraphs_per_question']:.1f}"
    )
