"""Compare paragraph rankers: the percentage of questions with an answer in the best paragraphs."""

import argparse
import json
import logging

from isdg.commands import options
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.progress import progress
from isdg.corpora import open_corpus
from isdg.evaluation.tables import table
from isdg.retrieval.embedding import DEFAULT_MODEL, Embedder
from isdg.retrieval.rankers import LEXICAL_RANKERS, RANKERS
from isdg.retrieval.recall import DEPTHS, Recall

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a data file with answers")
    options.add_corpus(parser)
    parser.add_argument(
        "--ranker",
        nargs="+",
        action="extend",
        choices=RANKERS,
        metavar="NAME",
        help=f"any of {', '.join(RANKERS)}; default: the first five",
    )
    parser.add_argument(
        "--words", type=int, default=400, help="the most words in a paragraph; default: 400"
    )
    parser.add_argument(
        "--embedding-model", default=DEFAULT_MODEL, metavar="NAME", help="for embedding and hybrid"
    )
    options.add_prompts(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    corpus = open_corpus(args.file, **options.corpus(args))
    rankers = list(dict.fromkeys(args.ranker or LEXICAL_RANKERS))
    embedder = Embedder(args.embedding_model, **options.prompts(args), store_questions=True)
    recall = Recall(rankers, args.words, embedder)
    without_language = False
    for example in progress("Ranking", corpus, unit="questions"):
        recall.add(example)
        without_language |= example.lang is None
    if not recall.questions:
        raise IsdgError(
            f"no question in {printable(corpus.path)} has an answer, so there is no recall to "
            "measure. Choose a file with answers."
        )
    if without_language:
        log.warning("warning: the language is unknown, so no stop words were removed. Set --lang.")
    if args.json:
        print(json.dumps(_summary(recall)))
    else:
        _print_table(recall)


def _summary(recall: Recall) -> dict[str, object]:
    return {
        "questions": recall.questions,
        "skipped": recall.skipped,
        "words": recall.words,
        "paragraphs_per_question": recall.paragraphs / recall.questions,
        "recall": {ranker: recall.percentages(ranker) for ranker in recall.rankers},
    }


def _print_table(recall: Recall) -> None:
    rows = [
        [ranker, *(f"{value:.1f}" for value in recall.percentages(ranker).values())]
        for ranker in recall.rankers
    ]
    print(table(["answer recall", *(f"at {depth}" for depth in DEPTHS), "all"], rows, labels=1))
    print(
        f"questions: {recall.questions:,}, skipped for having no answer: {recall.skipped:,}, "
        f"paragraphs a question: {recall.paragraphs / recall.questions:.1f}"
    )
