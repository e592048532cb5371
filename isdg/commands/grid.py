"""Fit and test every variant with every seed, skipping finished runs and resuming the others."""

import argparse
import logging
import re
import shlex
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.files import locate_config, write_text
from isdg.core.yaml_text import read_yaml

log = logging.getLogger(__name__)

_FLAGS = "grid-flags.txt"


@dataclass(frozen=True)
class Cell:
    """One variant with one seed."""

    folder: Path
    options: list[str]

    @property
    def finished(self) -> bool:
        return any(self.folder.glob("*-test/results.json"))

    def check(self) -> None:
        """Refuse a cell that was finished with other flags."""
        for record in self.folder.glob(f"*-test/{_FLAGS}"):
            if record.read_text("utf-8") != self._flags:
                raise IsdgError(
                    f"{printable(self.folder)} was finished with other flags, which are in "
                    f"{printable(record)}. Give the variant a new name, or remove that folder."
                )

    @property
    def _flags(self) -> str:
        own = (flag for flag in self.options if not flag.startswith("--trainer.default_root_dir"))
        return shlex.join(own) + "\n"

    def run(self) -> None:
        for command, checkpoint in (("fit", "last"), ("test", "best")):
            if status := _call([command, *self.options, f"--ckpt_path={checkpoint}"]):
                log.warning("The grid stopped at %s. Run it again to resume.", self.folder)
                raise SystemExit(status if status > 0 else 128 - status)
        write_text(max(self.folder.glob("*-test")) / _FLAGS, self._flags)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="GRID", help="YAML with root, seeds, options and variants")
    parser.add_argument("--index", type=int, help="start only this run, as --list numbers it")
    parser.add_argument(
        "--list", action="store_true", help="number the runs from 0, and start none"
    )


def run(args: argparse.Namespace) -> None:
    cells = dict(enumerate(read_grid(Path(locate_config(args.file)))))
    if args.index is not None:
        if args.index not in cells:
            raise IsdgError(f"{args.file} has no run {args.index}. Give 0 to {len(cells) - 1}.")
        cells = {args.index: cells[args.index]}
    for index, cell in cells.items():
        cell.check()
        state = "finished" if cell.finished else "to do"
        print(f"{index:3}  {state:8}  {printable(cell.folder)}", flush=True)
        if not (args.list or cell.finished):
            cell.run()


def read_grid(path: Path) -> list[Cell]:
    """List the cells seed by seed, so that a stopped grid has run every variant equally often."""
    grid = read_yaml(path)
    try:
        keys = list(grid) if isinstance(grid, dict) else []
        if set(keys) - {"options"} != {"root", "seeds", "variants"}:
            raise ValueError(f"its keys are {keys}")
        return _cells(**grid)
    except (TypeError, ValueError, AttributeError) as error:
        raise IsdgError(
            f"{path} is not a grid ({error}). It needs `root` (a folder), `seeds` (a list of "
            "numbers) and `variants` (each name with its flags), and may have shared `options`."
        ) from error


def _cells(root: str, seeds: list[int], variants: dict[str, Any], options: str = "") -> list[Cell]:
    if not (variants and isinstance(seeds, list) and seeds):
        raise ValueError("it has no variants or no list of seeds")
    cells = []
    for seed in dict.fromkeys(int(str(seed)) for seed in seeds):
        for name, flags in variants.items():
            if not re.fullmatch(r"\w[\w.+-]*", name):
                raise ValueError(f"{name!r} cannot name a folder")
            folder = Path(root, name, f"seed-{seed}").expanduser()
            own = [f"--seed_everything={seed}", f"--trainer.default_root_dir={folder}"]
            given = shlex.split(options or "") + shlex.split(flags or "")
            cells.append(Cell(folder, [f"--wandb.group={name}", *given, *own]))
    return cells


def _call(arguments: list[str]) -> int:
    """Run isdg as a child process, and pass on signals so that it saves its checkpoint."""
    with subprocess.Popen([sys.executable, "-m", "isdg", *arguments]) as child:
        numbers = {signal.SIGTERM, getattr(signal, "SIGUSR1", signal.SIGTERM)}
        before = {one: signal.signal(one, lambda *_: child.terminate()) for one in numbers}
        try:
            return child.wait()
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
