"""Answer a question with an exported model."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from isdg.corpora.decoding import blaming, decode, read_bytes
from isdg.corpora.limits import check_text
from isdg.corpora.notes import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="what `isdg export` wrote")
    parser.add_argument("--question", required=True)
    context = parser.add_mutually_exclusive_group(required=True)
    context.add_argument("--context", metavar="TEXT")
    context.add_argument("--context-file", metavar="FILE", type=Path, help="a text file")
    parser.add_argument("--lang", help="the context's language, such as de")
    parser.add_argument("--question-lang", help="the question's language, if it is another")
    parser.add_argument("--top-k", metavar="K", type=int, default=1)
    parser.add_argument("--parser", default="stanza", help="stanza (default), spacy or flat")
    parser.add_argument("--device", help="default: a GPU if there is one")
    parser.add_argument(
        "--json", action="store_true", help='print [{"text", "start", "end", "score"}]'
    )


def run(args: argparse.Namespace) -> None:
    context = args.context
    if args.context_file:
        with blaming(args.context_file):
            context = decode(read_bytes(args.context_file))
    check_text(args.question, context)  # before the seconds that the imports take
    from isdg.reader import Reader

    reader = Reader(args.folder, parser=args.parser, device=args.device)
    answers = reader(
        args.question, context, lang=args.lang, question_lang=args.question_lang, top_k=args.top_k
    )
    if args.json:
        print(json.dumps([asdict(answer) for answer in answers]))
        return
    for answer in answers:
        text = printable(answer.text) or "(no answer)"
        print(f"{answer.score:.3f}  [{answer.start}, {answer.end})  {text}")
