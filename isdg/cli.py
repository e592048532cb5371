"""The `isdg` command. A subcommand's module is imported only when it runs."""

import argparse
import atexit
import gc
import io
import logging
import re
import sys
from collections.abc import Sequence
from importlib import import_module, metadata
from typing import Any

from isdg.core.allocator import restart_without_small_caches
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.quiet import stdout_reserved_for, stdout_to_stderr

COMMANDS = {
    "train and test": {
        "fit": "train a model",
        "validate": "score a checkpoint on the validation sets",
        "test": "score a checkpoint on the test sets",
        "predict": "answer the questions of unlabelled files",
        "prepare": "parse the data and build its features ahead of time",
        "grid": "fit and test several variants with several seeds",
    },
    "use a model": {
        "export": "write a model as a self-contained folder",
        "answer": "answer a question, or a table of them, from a text or documents",
        "graph": "show the graph of a question and its context",
    },
    "evaluate": {
        "score": "score a file of predictions",
        "report": "write a run's results as one HTML page",
        "compare": "compare groups of runs, with intervals",
        "transfer": "test several checkpoints on several sets, as one table",
        "baseline": "score a heuristic that needs no training",
        "rank": "compare the paragraph rankers by answer recall",
    },
    "get and inspect data": {
        "download": "fetch a public data set",
        "check": "list what a data file holds, and its faults",
        "stats": "measure a corpus: lengths, overlap, easy questions",
        "convert": "write a data file in another format",
        "retrieve": "attach the best documents of a collection to each question",
        "parse": "print a text file's dependency trees as CoNLL-U",
    },
    "reach another language": {
        "stitch": "make an English reader answer in other languages, without labels",
        "translate": "translate a data file, or predictions",
        "wikipedia": "build target-language training data from Wikipedia",
        "align": "map two languages' word vectors into one space",
        "fit-parser": "train the universal parser on your own treebanks",
    },
}
_LIGHTNING_COMMANDS = ("fit", "validate", "test", "predict")
_PARSER_PRINTS = re.compile(r"-h|--([\w.]+\.)?(help|print_config)(=.*)?")


def main(argv: Sequence[str] | None = None) -> None:
    """Run a command. A fault that the user can mend ends in one message and exit status 1."""
    if argv is None and sys.argv[1:2] == ["fit"]:
        restart_without_small_caches()
    _log_to_stderr()
    words = list(sys.argv[1:] if argv is None else argv)
    if argv is None and sys.argv[1:2] == ["answer"]:
        # Searching the libraries' million objects for garbage would be a fifth of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # an answer may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
        if words[:1] == ["parse"]:  # CoNLL-U fixes both
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    try:
        _dispatch(words)
    except (IsdgError, OSError) as error:
        print(_as_text(f"error: {error}"), file=sys.stderr)
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None


def _dispatch(argv: list[str]) -> None:
    """A command's module has `run`, and `add_arguments` unless it parses its own.

    Standard output is kept for the result: what the module itself prints, or the help.
    """
    name = _overview().parse_args(argv[:1] or ["--help"]).command
    module = "lightning" if name in _LIGHTNING_COMMANDS else name.replace("-", "_")
    with stdout_to_stderr():  # some libraries print as they are imported
        command = import_module(f"isdg.commands.{module}")
    arguments: Any = argv if module == "lightning" else argv[1:]
    if hasattr(command, "add_arguments"):
        parser = argparse.ArgumentParser(prog=f"isdg {name}", description=command.__doc__)
        command.add_arguments(parser)
        arguments = parser.parse_args(arguments)
    elif any(map(_PARSER_PRINTS.fullmatch, arguments)):
        command.run(arguments)
        return
    with stdout_reserved_for(command):
        command.run(arguments)


def _overview() -> argparse.ArgumentParser:
    sections = [
        "\n".join([f"{title}:", *(f"  {name:11}{summary}" for name, summary in group.items())])
        for title, group in COMMANDS.items()
    ]
    summary = "Extractive question answering: train on English, answer in any language."
    parser = argparse.ArgumentParser(
        prog="isdg",
        description="\n\n".join([summary, *sections]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=metadata.version("isdg"))
    parser.add_argument(
        "command",
        metavar="COMMAND",
        choices=[name for group in COMMANDS.values() for name in group],
        help="one of the above; `isdg COMMAND --help` lists its options",
    )
    return parser


def _as_text(message: str) -> str:
    """No name in a message can steer the terminal, or pass for the start of another message."""
    return "\n  ".join(map(printable, message.split("\n")))


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _as_text(super().format(record))


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_TextFormatter())
    log = logging.getLogger("isdg")
    log.handlers = [handler]
    log.setLevel(logging.INFO)
    log.propagate = False
