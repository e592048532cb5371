"""Test several checkpoints on the same sets, and print their scores as one matrix."""

import argparse
import json
from pathlib import Path
from typing import Any

from isdg.core.display import printable, quoted
from isdg.core.errors import IsdgError
from isdg.evaluation.tables import languages, table, with_kinds
from isdg.models.finding import find_model

Matrix = dict[str, dict[str, dict[str, Any]]]
"""The `sets` of results.json, by model."""


def _parse(argv: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Separate this command's own arguments from those for `isdg test`."""
    parser = argparse.ArgumentParser(
        prog="isdg transfer",
        description=__doc__,
        epilog="Other options, such as --data.test, go to `isdg test`; put them last.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "checkpoints",
        metavar="CHECKPOINT",
        nargs="+",
        help="any model that `isdg answer` takes; NAME=PATH names its column",
    )
    parser.add_argument(
        "-c", "--config", action="append", default=[], help="names the test sets; may be repeated"
    )
    parser.add_argument(
        "--out", metavar="DIR", type=Path, default="runs/transfer", help="default: %(default)s"
    )
    style = parser.add_mutually_exclusive_group()
    style.add_argument("--markdown", action="store_true")
    style.add_argument("--json", action="store_true", help='print {MODEL: {SET: {"f1", ...}}}')
    # argparse would take an unknown `--flag=a b` for a checkpoint, because of its space.
    parts = [one.split("=", 1) if one.startswith("--") else [one] for one in argv]
    return parser.parse_known_args([part for one in parts for part in one])


def run(argv: list[str]) -> None:
    args, options = _parse(argv)
    checkpoints = _named(args.checkpoints)
    from isdg.commands import lightning

    matrix: Matrix = {}
    for name, path in checkpoints.items():
        own = [f"--ckpt_path={path}", f"--trainer.default_root_dir={args.out / name}"]
        cli = lightning.run(["test", *(f"--config={one}" for one in args.config), *options, *own])
        matrix[name] = cli.model.scores
    if not cli.trainer.is_global_zero:
        return
    if args.json:
        print(json.dumps(matrix))
    else:
        header, *rows = _cells(matrix)
        print(table(header, rows, "markdown" if args.markdown else "terminal", labels=2))


def _named(arguments: list[str]) -> dict[str, str]:
    checkpoints = {}
    for argument in arguments:
        name, _, given = ("", "", argument) if Path(argument).exists() else argument.partition("=")
        model = given or name
        found = find_model(model)
        if not (given and name):
            name = Path(model).expanduser().resolve().name.removesuffix(".ckpt")
        if name in checkpoints or name != Path(name).name or name == "..":
            raise IsdgError(
                f"{quoted(name)} cannot name the column of {printable(model)}. "
                "Give each checkpoint a name of its own, without slashes, as NAME=PATH."
            )
        checkpoints[name] = str(found.absolute()) if found.is_file() else model
    return checkpoints


def _cells(matrix: Matrix) -> list[list[str]]:
    rows = [["Corpus", "Language", *(f"{m} {x}" for m in matrix for x in ("EM", "F1")), "Scorer"]]
    for name, row in next(iter(matrix.values())).items():
        corpus = name.removesuffix(f"-{row['lang']}")
        models = [with_kinds(corpus, sets[name]) for sets in matrix.values()]
        for label in models[0]:
            scores = [f"{model[label][x]:.2f}" for model in models for x in ("exact_match", "f1")]
            rows.append([label, languages(row), *scores, row["scorer"]])
    return rows
