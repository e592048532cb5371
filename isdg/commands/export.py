"""Write a checkpoint as a folder that loads with no network and no pickle."""

import argparse
from contextlib import suppress
from pathlib import Path
from typing import Any

from isdg.errors import IsdgError
from isdg.runs import Run, checkpoint_label, require_checkpoint


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "checkpoint",
        metavar="CHECKPOINT",
        type=Path,
        help="a .ckpt file, a run's folder, or a folder of runs (the newest fit's best checkpoint)",
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder")


def run(args: argparse.Namespace) -> None:
    path, folder = require_checkpoint(args.checkpoint, "best"), args.folder.resolve()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise IsdgError(f"{args.folder} already exists. Name a new folder, or remove this one.")
    from isdg.checkpoints import Checkpoint
    from isdg.exports import Export

    checkpoint = Checkpoint.read(path)
    scores = {"validation": checkpoint.extras.scores, "test": _test_scores(path)}
    Export.from_checkpoint(checkpoint).write(folder, scores)
    print(f"Exported {path} to {args.folder}")


def _test_scores(checkpoint: Path) -> dict[str, Any]:
    """What the runs beside the checkpoint's own measured with it; the newest for each set."""
    scores: dict[str, Any] = {}
    for folder in sorted(Run.holding(checkpoint).folder.parent.glob("*-test")):
        with suppress(IsdgError, OSError):  # a run that did not finish
            results = Run(folder).read_results()
            if results["checkpoint"] == checkpoint_label(checkpoint):
                scores |= results["sets"]
    return scores
