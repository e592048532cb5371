"""Score a heuristic that needs no training: exact match and F1, in percent."""

import argparse
import json
from pathlib import Path
from typing import get_args

from isdg.commands import options
from isdg.core.files import json_text, locate
from isdg.core.outputs import OVERWRITE_HELP, Outputs
from isdg.core.progress import progress
from isdg.core.schema import ScorerName
from isdg.corpora import Corpus, open_corpus
from isdg.evaluation.baselines import BASELINES, guess_answers
from isdg.evaluation.scoring import Totals, check_scorer, score_answer
from isdg.evaluation.tables import table, with_kinds
from isdg.parsing.tagging import make_tagger


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        metavar="NAME",
        choices=[*BASELINES, "all"],
        help=f"{', '.join(BASELINES)}, or `all` to score each in one pass of the tagger",
    )
    parser.add_argument("file", metavar="FILE", help="a data file with answers")
    options.add_corpus(parser)
    parser.add_argument(
        "--top",
        type=options.count,
        metavar="K",
        default=1,
        help="how many of a question's best documents to look at (default: 1)",
    )
    parser.add_argument(
        "--tagger", default="spacy", help="spacy (default), spacy:PIPELINE, stanza, stanza:PACKAGE"
    )
    parser.add_argument("--scorer", choices=get_args(ScorerName), help="default: the corpus's own")
    parser.add_argument("--seed", type=int, default=0, help="random-entity's seed (default: 0)")
    parser.add_argument(
        "--predictions",
        metavar="OUT",
        help='also write {"id": "answer", ...} to this file; for all, a folder of NAME.json',
    )
    parser.add_argument("--overwrite", action="store_true", help=OVERWRITE_HELP)
    parser.add_argument(
        "--json",
        action="store_true",
        help='print {"exact_match", "f1", "scorer"}; for all, one per name',
    )


def run(args: argparse.Namespace) -> None:
    names = list(BASELINES) if args.name == "all" else [args.name]
    tagger = make_tagger(args.tagger)
    corpus = open_corpus(args.file, **options.corpus(args), labelled=True)
    scorer = args.scorer or corpus.scorer
    paths = _prediction_paths(args)
    outputs = Outputs(inputs=corpus.files, overwrite=args.overwrite, recorded_as="baseline")
    for path in paths.values():
        outputs.check_place(path)
    count = _count_scorable(corpus, scorer)
    guesses = guess_answers(corpus, names, tagger, documents=args.top, seed=args.seed)
    scores = {name: Totals() for name in names}
    predictions: dict[str, dict[str, str]] = {name: {} for name in paths}
    for example, answers in progress("Tagging", guesses, unit="questions", total=count):
        for name, answer in answers.items():
            scores[name].add(example, *score_answer(answer, example, scorer, example.lang))
            if paths:
                predictions[name][example.id] = answer
    outputs.write_texts({path: json_text(predictions[name]) for name, path in paths.items()})
    percent = {name: totals.means() for name, totals in scores.items()}
    if args.json:
        named = {name: {**score, "scorer": scorer} for name, score in percent.items()}
        print(json.dumps(named if args.name == "all" else named[args.name]))
        return
    rows = [
        [label, f"{part['exact_match']:.2f}", f"{part['f1']:.2f}"]
        for name, score in percent.items()
        for label, part in with_kinds(name, score).items()
    ]
    print(table(["Baseline", "Exact match", "F1"], rows, labels=1))
    print(f"scorer: {scorer}, questions: {count:,}")


def _count_scorable(corpus: Corpus, scorer: ScorerName) -> int:
    """Read the whole file once before the slow tagging, so that a late fault shows early."""
    count = 0
    for example in corpus:
        check_scorer(scorer, example.lang)
        count += 1
    return count


def _prediction_paths(args: argparse.Namespace) -> dict[str, Path]:
    if args.predictions is None:
        return {}
    out = locate(args.predictions)
    if args.name == "all":
        return {name: out / f"{name}.json" for name in BASELINES}
    return {args.name: out}
