"""The share of a run's CPU time that measuring, plotting and logging attention distances takes.

The arguments are those of `isdg`, such as `test --ckpt_path best --data.test xquad.de.json`.
"""

import argparse
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

from harness import show

from isdg.commands.lightning import run
from isdg.lightning_modules.attention import AttentionProbe

spent: list[float] = []


def timed(hook: Callable[..., None]) -> Callable[..., None]:
    def call(*args: Any, **options: Any) -> None:
        start = time.process_time()
        hook(*args, **options)
        spent.append(time.process_time() - start)

    return call


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["fit", "validate", "test"])
    parser.add_argument("options", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    for name, hook in list(vars(AttentionProbe).items()):
        if name.startswith("on_"):
            setattr(AttentionProbe, name, timed(hook))
    start = time.process_time()
    with redirect_stdout(sys.stderr):
        run([args.command, *args.options])
    total = time.process_time() - start
    show({"seconds": total, "attention_share": sum(spent) / total}, as_json=False)


if __name__ == "__main__":
    main()
