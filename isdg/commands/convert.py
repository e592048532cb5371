"""Write a data file as XQA, SQuAD JSON or JSON Lines. Several languages get a folder each."""

import argparse
import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from isdg.commands import options
from isdg.core.display import counted, printable
from isdg.core.schema import Example
from isdg.corpora import Corpus, open_corpus
from isdg.corpora.folders import WRITERS, write_folder
from isdg.corpora.offsets import place
from isdg.corpora.tydi import YES_NO
from isdg.corpora.unanswerable import unanswerable_copies

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a data file in any supported format")
    parser.add_argument("folder", metavar="OUT_DIR", help="where to write")
    parser.add_argument("--to", required=True, choices=WRITERS, help="the format to write")
    options.add_split(parser, "dev")
    options.add_corpus(parser)
    parser.add_argument(
        "--articles", action="store_true", help="make the whole article each question's context"
    )
    parser.add_argument(
        "--unanswerable",
        metavar="N",
        type=options.count,
        help="add N unanswerable questions, each asked of a passage near its own",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier output")


def run(args: argparse.Namespace) -> None:
    corpus = open_corpus(
        args.file,
        **options.corpus(args),
        articles=args.articles,
        parallel=True,
        split=args.split,
    )
    folder = Path(args.folder).expanduser()
    split = "dev" if args.split is None else args.split
    examples: Iterable[Example]
    examples = map(_with_places, corpus) if corpus.open_domain and args.to != "xqa" else corpus
    if args.unanswerable:
        given = list(examples)
        examples = [*given, *unanswerable_copies(given, args.unanswerable)]
    counts = write_folder(
        examples, folder, args.to, split, inputs=corpus.files, overwrite=args.overwrite
    )
    _log_repairs(corpus)
    for written, count in counts.items():
        print(f"{printable(written)}: {counted(count, 'question')}")


def _with_places(example: Example) -> Example:
    """Place XQA's answers, which lack the offsets that the other formats need."""
    answers = (place(gold, example.contexts[0])[0] for gold in example.answers)
    return replace(example, answers=tuple(answers))


def _log_repairs(corpus: Corpus) -> None:
    kinds = Counter(note.kind for note in corpus.repairs)
    if yes_no := kinds.pop(YES_NO, 0):
        log.warning(f"warning: yes/no questions, written as unanswerable: {yes_no:,}")
    if kinds:
        tally = ", ".join(f"{kind} {count:,}" for kind, count in kinds.most_common())
        log.info(f"repairs: {tally}. `isdg check` lists them.")
