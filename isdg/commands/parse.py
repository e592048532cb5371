"""Print the sentences, words and trees of a text file as CoNLL-U."""

import argparse
import os
import sys
from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np

from isdg.commands.options import count
from isdg.core.display import printable
from isdg.core.files import locate
from isdg.core.languages import language_code
from isdg.core.reading import decode, errors_in_file, read_text
from isdg.core.schema import UD_RELATIONS, UPOS, Parse
from isdg.core.words.sentences import paragraphs
from isdg.parsing import AUTO, AUTO_HELP, Parser, choose_parser, parse_texts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="plain text, with blank lines between paragraphs; - for stdin")
    add("--parser", metavar="NAME", help=f"universal, stanza, spacy, flat...; {AUTO_HELP}")
    add("--lang", help="the text's language, for Stanza and spaCy")
    add("--device", help="default: a GPU if there is one")
    add("--workers", metavar="N", type=count, default=1, help="processes that parse on the CPU")


def run(args: argparse.Namespace) -> None:
    parser, code = choose_parser(args.parser or AUTO, language_code(args.lang), args.device)
    with errors_in_file(args.file):
        text = decode(sys.stdin.buffer.read()) if args.file == "-" else read_text(locate(args.file))
    terminal = os.isatty(1)  # `sys.stdout` leads to standard error while a command runs
    for line in _document(parser, text, code, args.workers):
        print("\t".join(map(printable, line.split("\t"))) if terminal else line)


def _document(parser: Parser, text: str, lang: str, workers: int) -> Iterator[str]:
    """Paragraphs are parsed apart, so that workers share them and an interruption loses little."""
    # A parser without a cache looks texts up in CoNLL-U files, which hold whole documents.
    parts = [part for _, part in paragraphs(text)] if parser.cached else [text]
    sentences = 0
    for part, parse in zip(parts, parse_texts(parser, parts, lang, workers=workers), strict=True):
        if parse.forms:
            yield from ["# newpar"] if sentences else ["# newdoc", "# newpar"]
            yield from conllu_lines(part, parse, sentences + 1)
            sentences += int(parse.sentences[-1]) + 1


def conllu_lines(text: str, parse: Parse, first_sentence: int = 1) -> Iterator[str]:
    """Words with the same range are a multi-word token. Any run of white space becomes a space."""
    openings = np.flatnonzero(np.diff(parse.sentences, prepend=-1)).tolist()
    for number, rows in enumerate(pairwise([*openings, len(parse.forms)]), first_sentence):
        yield f"# sent_id = {number}"
        yield from _sentence(text, parse, *rows)
        yield ""


def _sentence(text: str, parse: Parse, first: int, last: int) -> list[str]:
    lines, spelled = [], []
    tokens = groupby(range(first, last), key=lambda row: (parse.starts[row], parse.ends[row]))
    for (start, end), group in tokens:
        rows = list(group)
        surface, spaced = _one_line(text[start:end]), not text[end : end + 1].strip()
        spelled.append(surface + " " * spaced)
        misc = "_" if spaced else "SpaceAfter=No"
        if len(rows) > 1:
            numbers = f"{rows[0] - first + 1}-{rows[-1] - first + 1}"
            lines.append("\t".join([numbers, surface, *"_" * 7, misc]))
            misc = "_"
        for row in rows:
            head = parse.heads[row] - first + 1 if parse.heads[row] >= 0 else 0
            word = f"{row - first + 1}\t{_one_line(parse.forms[row])}\t_\t{UPOS[parse.upos[row]]}"
            lines.append(f"{word}\t_\t_\t{head}\t{UD_RELATIONS[parse.relations[row]]}\t_\t{misc}")
    return [f"# text = {''.join(spelled).rstrip()}", *lines]


def _one_line(text: str) -> str:
    return " ".join(text.split())
