"""Flags that mean the same in several commands."""

import argparse
import re
from typing import Any

_PROMPT_HELP = "put before each {} to embed, as '{}: ' for E5; default: the embedding model's own"
PROMPTS: dict[str, dict[str, Any]] = {
    "query_prompt": {"metavar": "TEXT", "help": _PROMPT_HELP.format("question", "query")},
    "document_prompt": {"metavar": "TEXT", "help": _PROMPT_HELP.format("sentence", "passage")},
}


def add_corpus(parser: argparse.ArgumentParser) -> None:
    """How to read the command's file of questions."""
    parser.add_argument(
        "--lang", help="the contexts' language; in a file or folder of several, the one to take"
    )
    parser.add_argument("--question-lang", help="the same for the questions")
    add_columns(parser)


def add_columns(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--columns",
        metavar="FIELD=NAME,...",
        type=_columns,
        action="extend",
        help="the file's own names for fields, as in context=review,answer=span",
    )


def corpus(args: argparse.Namespace) -> dict[str, Any]:
    """Collect the arguments of `open_corpus`."""
    columns = dict(args.columns or ())
    return {"lang": args.lang, "question_lang": args.question_lang, "columns": columns}


def _columns(text: str) -> list[tuple[str, str]]:
    """A column's name may hold commas."""
    pairs = [pair.partition("=") for pair in re.split(r",(?=\s*[\w-]+\s*=)", text)]
    if not all(sign for _, sign, _ in pairs):
        raise argparse.ArgumentTypeError("write FIELD=NAME, as in context=review,answer=span")
    return [(field.strip(), name.strip()) for field, _, name in pairs]


def add_split(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--split",
        help=f"the name of the files (default: {default}); "
        "in a folder of XQA splits, also the one to read",
    )


def add_sample(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sample", metavar="N", type=count, help="take N questions at random")
    parser.add_argument("--seed", type=int, default=0, help="the seed of --sample (default: 0)")


def add_prompts(parser: argparse.ArgumentParser) -> None:
    for name, settings in PROMPTS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", **settings)


def prompts(args: argparse.Namespace) -> dict[str, Any]:
    """Collect the prompts for an `Embedder`."""
    return {name: getattr(args, name) for name in PROMPTS}


def add_translation(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", help="a Hugging Face name or folder (default: Helsinki-NLP/opus-mt-LANG-TO)")
    add("--batch-size", metavar="N", type=int, default=32, help="in sentences")
    add("--beams", metavar="N", type=int, help="default: the model's own")
    add("--device", help="default: a GPU if there is one")


def translation(args: argparse.Namespace) -> dict[str, Any]:
    """Collect the arguments of a `Translator`."""
    return {"device": args.device, "batch_size": args.batch_size, "beams": args.beams}


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("write a whole number from 1")
    return int(text)
