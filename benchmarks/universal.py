"""The universal parser's accuracy from raw text, and its speed.

    python benchmarks/universal.py accuracy TREEBANK... [--parser universal] [--words N]
    python benchmarks/universal.py speed TREEBANK... [--words N]
    python benchmarks/universal.py length TREEBANK...

A treebank's sentences are joined into paragraphs of one to five. The parser gets their text alone,
and the CoNLL 2018 script scores what it returns. `--words` takes about so many from each treebank,
in paragraphs spread evenly over it.

`speed` sets the shipped parser against the plain way: seven layers in float32 and a text at a time,
with the same head. It takes CPU time on one thread, the two in turns, without loading.

`length` parses one line of 50,000 characters, and then that line four times over. It gives the
ratio of their CPU times, which is 4 if linear, and the peak memory after each.
"""

import io
import json
import resource
import sys
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import torch
from harness import arguments, show
from tabulate import tabulate
from udtools import udeval

from isdg.commands.parse import conllu_lines
from isdg.core.schema import Parse
from isdg.parsing import make_parser
from isdg.parsing.universal.encoder import Encoder
from isdg.parsing.universal.folder import SHIPPED, HeadConfig
from isdg.parsing.universal.head import Head
from isdg.parsing.universal.passages import read_passages
from isdg.parsing.universal.pipeline import Pipeline, load_weights

METRICS = ("Words", "Sentences", "UPOS", "UAS", "LAS")


class Gold(NamedTuple):
    texts: list[str]
    conllu: str
    words: int


def read_gold(path: Path, words: int | None) -> Gold:
    blocks = iter(path.read_text(encoding="utf-8").strip().split("\n\n"))
    passages = [
        (
            passage.text,
            "".join(f"{block}\n\n" for block in islice(blocks, len(passage.sentences))),
            sum(len(token.words) for sentence in passage.sentences for token in sentence),
        )
        for passage in read_passages(path)
    ]
    total = sum(size for *_, size in passages)
    count = min(len(passages), len(passages) * (words or total) // total + 1)
    chosen = (passages[number * len(passages) // count] for number in range(count))
    texts, conllu, sizes = zip(*chosen, strict=True)
    return Gold(list(texts), "".join(conllu), sum(sizes))


def score(gold: Gold, parses: Sequence[Parse]) -> dict[str, float]:
    pairs = zip(gold.texts, parses, strict=True)
    system = "".join(f"{line}\n" for pair in pairs for line in conllu_lines(*pair))
    files = (udeval.load_conllu(io.StringIO(text), "", {}) for text in (gold.conllu, system))
    scores = udeval.evaluate(*files)
    return {metric: 100 * scores[metric].f1 for metric in METRICS}


def accuracy(golds: dict[str, Gold], spec: str) -> list[dict[str, object]]:
    """A treebank's name begins with its language, for the parsers that need one."""
    parser = make_parser(spec)
    return [
        {"Treebank": name, "Scored words": gold.words}
        | score(gold, parser.parse(gold.texts, name.partition("_")[0]))
        for name, gold in golds.items()
    ]


def plain_pipeline() -> Pipeline:
    config = HeadConfig.read(SHIPPED)
    encoder = Encoder(config.encoder, [7], torch.device("cpu"), int8=False)
    encoder.layers = config.layers
    head = Head(len(config.layers), encoder.width)
    load_weights(head, SHIPPED)
    return Pipeline(encoder, head)


def speed(golds: Sequence[Gold]) -> dict[str, object]:
    torch.set_num_threads(1)
    parser, plain = make_parser("universal", "cpu"), plain_pipeline()
    ways = {
        "plain": lambda texts: [plain([text])[0] for text in texts],
        "shipped": lambda texts: parser.parse(texts, "und"),
    }
    seconds, las = dict.fromkeys(ways, 0.0), {way: [] for way in ways}
    for parse in ways.values():
        parse(golds[0].texts[:2])
    for gold in golds:
        for way, parse in ways.items():
            start = time.process_time()
            parses = parse(gold.texts)
            seconds[way] += time.process_time() - start
            las[way].append(score(gold, parses)["LAS"])
    words = sum(gold.words for gold in golds)
    return {
        "words": words,
        **{f"{way}_words_per_second": words / seconds[way] for way in ways},
        **{f"{way}_las": fmean(las[way]) for way in ways},
        "speedup": seconds["plain"] / seconds["shipped"],
    }


def length(golds: Sequence[Gold], spec: str) -> dict[str, object]:
    prose = " ".join(text for gold in golds for text in gold.texts)
    line = (prose * (1 + 50_000 // len(prose)))[:50_000]
    parser = make_parser(spec, "cpu")
    parser.parse([line[:100]], "und")
    figures = {}
    for name, text in (("50k", line), ("200k", line * 4)):
        start = time.process_time()
        parser.parse([text], "und")
        figures[f"seconds_{name}"] = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        figures[f"peak_mib_{name}"] = peak // (2**20 if sys.platform == "darwin" else 2**10)
    return {**figures, "time_ratio": figures["seconds_200k"] / figures["seconds_50k"]}


def main() -> None:
    options = arguments(__doc__)
    options.add_argument("measure", choices=["accuracy", "speed", "length"])
    options.add_argument("treebanks", nargs="+", type=Path)
    options.add_argument("--parser", default="universal")
    options.add_argument("--words", type=int)
    args = options.parse_args()
    golds = {path.stem: read_gold(path, args.words) for path in args.treebanks}
    if args.measure == "speed":
        show(speed(list(golds.values())), args.json)
    elif args.measure == "length":
        show(length(list(golds.values()), args.parser), args.json)
    else:
        rows = accuracy(golds, args.parser)
        print(json.dumps(rows) if args.json else tabulate(rows, "keys", "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
