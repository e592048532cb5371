"""Compare groups of test runs with the first: means over seeds, and paired bootstrap intervals."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from isdg.core.errors import IsdgError
from isdg.core.outputs import OVERWRITE_HELP, Outputs
from isdg.evaluation.comparing.comparison import Gain, Row, compare
from isdg.evaluation.comparing.groups import Group
from isdg.evaluation.tables import Style, table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "groups",
        metavar="RUN_OR_GROUP",
        nargs="+",
        type=Path,
        help="a run's folder, or a folder with a run for each seed; the first is the baseline",
    )
    parser.add_argument(
        "--sets", metavar="NAME", nargs="+", default=(), help="compare and average only these sets"
    )
    parser.add_argument("--format", choices=get_args(Style), default="terminal")
    parser.add_argument("--plot", metavar="FILE", type=Path, help="a .png, .pdf or .svg to write")
    parser.add_argument("--overwrite", action="store_true", help=OVERWRITE_HELP)


def run(args: argparse.Namespace) -> None:
    kind = args.plot and args.plot.suffix[1:]
    if args.plot and (len(args.groups) < 2 or kind not in ("png", "pdf", "svg")):
        raise IsdgError(
            "--plot needs at least two groups, and a file ending in .png, .pdf or .svg."
        )
    groups = [Group(folder) for folder in args.groups]
    rows = compare(groups, args.sets)
    print(_table(rows, args.format))
    if args.plot:
        from isdg.evaluation.comparing.plot import CREATOR, plot  # matplotlib is slow to import

        inputs = [path for group in groups for run in group.runs for path in run.stored()]
        outputs = Outputs(inputs=inputs, overwrite=args.overwrite, mark=CREATOR.encode())
        with outputs.writing(args.plot) as [scratch]:
            plot(rows, len(groups), scratch, kind)


def gain_cells(gain: Gain | None) -> tuple[str, str]:
    """Format a difference and its interval."""
    if gain is None:
        return "", ""
    return f"{gain.f1:+.1f}", "{:+.1f} to {:+.1f}".format(*gain.interval) if gain.interval else ""


def _table(rows: Sequence[Row], style: Style) -> str:
    """Make the table, without the columns that would be empty."""
    columns = [
        ("Set", [row.sets for row in rows]),
        ("Scorer", [", ".join(row.scorers) for row in rows]),
        ("Group", [row.group for row in rows]),
        ("Runs", [str(row.runs) for row in rows]),
        ("F1", [f"{row.f1:.1f}{_figure(row.spread, ' ± ')}" for row in rows]),
        ("EM", [f"{row.exact_match:.1f}" for row in rows]),
        ("F1 difference", [gain_cells(row.gain)[0] for row in rows]),
        ("95% interval", [gain_cells(row.gain)[1] for row in rows]),
        ("Control", [row.from_syntax.over if row.from_syntax else "" for row in rows]),
        ("Over control", [gain_cells(row.from_syntax)[0] for row in rows]),
        ("95% interval", [gain_cells(row.from_syntax)[1] for row in rows]),
        ("Paper's F1", [_figure(row.paper) for row in rows]),
    ]
    header, *body = zip(*([title, *cells] for title, cells in columns if any(cells)), strict=True)
    return table(header, body, style, labels=3)


def _figure(value: float | None, prefix: str = "") -> str:
    return "" if value is None else f"{prefix}{value:.1f}"
