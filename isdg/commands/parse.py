"""Print the sentences, words and trees of a text file as CoNLL-U."""

import argparse
import os
import sys
from collections.abc import Iterator

from isdg.commands.options import count
from isdg.core.display import printable
from isdg.core.files import locate
from isdg.core.languages import language_code
from isdg.core.reading import decode, errors_in_file, read_text
from isdg.parsing import Parser, make_parser, parse_texts
from isdg.parsing.choosing import default_parser, language_for
from isdg.parsing.universal.characters import paragraphs
from isdg.parsing.writing import conllu_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="plain text, with blank lines between paragraphs; - for stdin")
    add(
        "--parser",
        metavar="NAME",
        help="universal, universal:FOLDER, stanza, spacy, flat...; "
        "default: stanza with a --lang that it has, else universal",
    )
    add("--lang", help="the text's language, for Stanza and spaCy")
    add("--device", help="default: a GPU if there is one")
    add("--workers", metavar="N", type=count, default=1, help="processes, on the CPU")


def run(args: argparse.Namespace) -> None:
    lang = language_code(args.lang)
    parser = make_parser(args.parser or default_parser(lang), args.device)
    code = language_for(parser, lang)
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
