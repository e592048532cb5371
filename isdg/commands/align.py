"""Map two languages' word vectors into one space, given a dictionary.

Writes DIR/source.vec and DIR/target.vec; use both in place of the originals.
"""

import argparse
import json
import logging
from typing import get_args

import numpy as np

from isdg.core.errors import IsdgError
from isdg.core.files import locate
from isdg.core.outputs import OVERWRITE_HELP, Outputs
from isdg.vectors import open_vectors
from isdg.vectors.alignment import Method, Pairs, align, look_up, precision_at_1, read_dictionary

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", type=locate, help="a file of word vectors")
    parser.add_argument("target", metavar="TARGET", type=locate, help="the vectors to align with")
    parser.add_argument(
        "--dictionary",
        metavar="PAIRS",
        type=locate,
        required=True,
        help="a source word and its translation on each line",
    )
    parser.add_argument("--test", metavar="PAIRS", type=locate, help="other pairs, to score on")
    parser.add_argument("--out", metavar="DIR", type=locate, required=True)
    parser.add_argument("--overwrite", action="store_true", help=OVERWRITE_HELP)
    parser.add_argument(
        "--method",
        choices=get_args(Method),
        default="orthogonal",
        help="orthogonal (default), or vecmap, which whitens and needs thousands of pairs",
    )
    parser.add_argument("--max-words", metavar="N", type=int, help="keep the first N of each file")
    parser.add_argument(
        "--json", action="store_true", help='print {"precision_at_1"}: percent, null without --test'
    )


def run(args: argparse.Namespace) -> None:
    paths = (args.out / "source.vec", args.out / "target.vec")
    inputs = list(filter(None, (args.source, args.target, args.dictionary, args.test)))
    outputs = Outputs(inputs=inputs, overwrite=args.overwrite, recorded_as="align")
    for path in paths:
        outputs.check_place(path)
    dictionary = read_dictionary(args.dictionary)
    held_out = read_dictionary(args.test) if args.test else None
    source = open_vectors(args.source, max_words=args.max_words)
    target = open_vectors(args.target, max_words=args.max_words)
    if source.width != target.width:
        raise IsdgError(
            f"{args.source} has {source.width} dimensions and {args.target} has {target.width}. "
            "Choose vectors of the same width."
        )
    train = look_up(dictionary, source, target, args.dictionary)
    test = _unseen(look_up(held_out, source, target, args.test), train) if held_out else None
    spaces = align(source, target, train, args.method)
    with outputs.writing(*paths) as (first, second):
        spaces[0].write(first)
        spaces[1].write(second)
    log.info(f"Wrote {paths[0]} and {paths[1]}.")
    precision = None if test is None else precision_at_1(*spaces, test)
    if args.json:
        print(json.dumps({"precision_at_1": precision}))
    elif precision is None:
        print("precision at 1: not measured; give --test with words that are not in --dictionary")
    else:
        print(f"precision at 1: {precision:.2f}")


def _unseen(test: Pairs, train: Pairs) -> Pairs | None:
    """Drop the test words that the map was fitted to, because they would flatter it."""
    seen = np.isin(test[:, 0], train[:, 0])
    if seen.any():
        log.info(
            f"{len(np.unique(test[seen, 0])):,} of the {len(np.unique(test[:, 0])):,} test words "
            "are also in the training dictionary, and are left out of the precision."
        )
    return None if seen.all() else test[~seen]
