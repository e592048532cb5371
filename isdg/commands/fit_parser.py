"""Train a head for the universal parser from CoNLL-U treebanks. Use it as `universal:DIR`."""

import argparse
import math
from collections import Counter
from dataclasses import replace
from pathlib import Path

from isdg.commands.options import count
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.files import locate
from isdg.core.outputs import OVERWRITE_HELP, Outputs
from isdg.parsing.universal.folder import CONFIG, SHIPPED, WEIGHTS, HeadConfig
from isdg.parsing.universal.passages import Passage, read_passages

_NEW_RATE, _CONTINUED_RATE = 2e-3, 5e-4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("treebanks", metavar="TREEBANK", nargs="+", type=locate, help="a file, or a folder of them")
    add("--out", metavar="DIR", type=locate, required=True, help="the head's folder")
    add("--start", metavar="PARSER", help="continue from a head: universal, or universal:FOLDER")
    add("--encoder", help=f"a Hugging Face name or folder (default: {HeadConfig.encoder})")
    layers = " ".join(map(str, HeadConfig.layers))
    add("--layers", metavar="N", nargs="+", type=int, help=f"layers to read (default: {layers})")
    add("--epochs", metavar="N", type=count, default=8, help="default: %(default)s")
    add("--lr", type=float, help=f"peak rate (default: {_NEW_RATE}; --start: {_CONTINUED_RATE})")
    add("--seed", type=int, default=0)
    add("--device", help="default: a GPU if there is one")
    add("--overwrite", action="store_true", help=OVERWRITE_HELP)


def run(args: argparse.Namespace) -> None:
    start = _start(args.start)
    config = _config(args, start)
    rate = args.lr if args.lr is not None else _CONTINUED_RATE if start else _NEW_RATE
    if not 0 < rate < math.inf:
        raise IsdgError(f"--lr must be above 0, such as {_NEW_RATE}.")
    treebanks = _read(args.treebanks)
    inputs = [*treebanks, Path(config.encoder), start or SHIPPED]
    outputs = Outputs(inputs=inputs, overwrite=args.overwrite, recorded_as="fit-parser")
    paths = (args.out / WEIGHTS, args.out / CONFIG)
    for path in paths:
        outputs.check_file(path)
    from isdg.lightning_modules.parser_head import train_head

    sentences = (path.name for path, own in treebanks.items() for one in own for _ in one.sentences)
    training = {
        "sentences": dict(Counter(sentences)),
        "start": args.start,
        "epochs": args.epochs,
        "lr": rate,
        "seed": args.seed,
    }
    config = replace(config, training=training)
    with outputs.writing(*paths) as (weights, settings):  # an unwritable place fails at once
        settings.write_text(config.text(), encoding="utf-8")
        weights.write_bytes(train_head(treebanks, config, start, args.device))
    print(printable(f"Wrote {args.out}. Use it as the parser universal:{args.out}"))


def _start(parser: str | None) -> Path | None:
    if parser is None:
        return None
    return SHIPPED if parser == "universal" else locate(parser.removeprefix("universal:"))


def _config(args: argparse.Namespace, start: Path | None) -> HeadConfig:
    if start and (args.encoder or args.layers):
        raise IsdgError(
            "a head fits only its own encoder and layers. With --start, leave out --encoder and "
            "--layers."
        )
    if start:
        return HeadConfig.read(start)
    layers = tuple(sorted(set(args.layers or HeadConfig.layers)))
    if layers[0] < 0:
        raise IsdgError("--layers count from 0, which is the embeddings.")
    encoder = args.encoder or HeadConfig.encoder
    folder = locate(encoder)
    return HeadConfig(encoder=str(folder.resolve()) if folder.is_dir() else encoder, layers=layers)


def _read(paths: list[Path]) -> dict[Path, list[Passage]]:
    treebanks = {}
    for path in paths:
        for file in sorted(path.glob("*.conllu")) or [path]:
            treebanks[file] = [] if file.is_dir() else list(read_passages(file))
            if not treebanks[file]:
                raise IsdgError(
                    f"{printable(file)} has no sentences. Name CoNLL-U files, or folders of "
                    ".conllu files."
                )
    return treebanks
