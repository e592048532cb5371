"""Write a run's results as one self-contained HTML page."""

import argparse
from pathlib import Path

from isdg.core.display import printable
from isdg.core.outputs import OVERWRITE_HELP, Outputs
from isdg.evaluation.report.page import MARK, render_report
from isdg.evaluation.runs import Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "run", metavar="RUN", type=Path, help="a run's folder; in a folder of runs, the newest"
    )
    parser.add_argument("--out", metavar="FILE", type=Path, help="default: report.html in the run")
    parser.add_argument("--overwrite", action="store_true", help=OVERWRITE_HELP)


def run(args: argparse.Namespace) -> None:
    found = Run.with_results(args.run)
    path = args.out or found.folder / "report.html"
    outputs = Outputs(inputs=found.stored(), overwrite=args.overwrite, mark=MARK)
    outputs.write_texts({path: render_report(found)})
    print(printable(path))
