"""Score predictions against gold answers: exact match and F1, in percent."""

import argparse
import json
import logging
from typing import get_args

from isdg.commands import options
from isdg.core.display import printable, quoted
from isdg.core.files import locate
from isdg.core.schema import ScorerName
from isdg.corpora import open_corpus
from isdg.corpora.predictions import read_predictions
from isdg.evaluation.scoring import Totals, by_kind, score_answer

log = logging.getLogger(__name__)

_FIGURES = "exact match {exact_match:.2f}, F1 {f1:.2f}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="a data file with answers")
    parser.add_argument("predictions", metavar="PREDICTIONS", help='JSON: {"id": "answer", ...}')
    parser.add_argument(
        "--scorer",
        choices=get_args(ScorerName),
        help="default: a published benchmark's official scorer, and otherwise unicode",
    )
    options.add_corpus(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    corpus = open_corpus(args.gold, **options.corpus(args), labelled=True)
    scorer = args.scorer or corpus.scorer
    predictions = read_predictions(locate(args.predictions))
    totals, questions, missing = Totals(), 0, []
    for example in corpus:
        score = score_answer(predictions.get(example.id, ""), example, scorer, example.lang)
        if example.id not in predictions:
            missing.append(example.id)
            score = 0.0, 0.0
        totals.add(example, *score)
        questions += 1
    if missing:
        log.warning(
            f"warning: {len(missing):,} of the {questions:,} questions in "
            f"{printable(corpus.path)} have no prediction and score 0, first {quoted(missing[0])}."
        )
    means = totals.means()
    if args.json:
        print(json.dumps({**means, "scorer": scorer}))
        return
    print(_FIGURES.format(**means))
    print(f"scorer: {scorer}, questions: {questions:,}")
    for kind, part in by_kind(means).items():
        print(f"{kind}: {_FIGURES.format(**part)}, questions: {part['questions']:,}")
