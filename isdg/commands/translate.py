"""Translate a data file for translate-train or translate-test, or translate predictions back.

Finished sentences are cached, so the same command resumes an interrupted run.
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, get_args

from isdg.commands import options
from isdg.core.digests import draw_sample
from isdg.core.display import printable, quoted
from isdg.core.errors import IsdgError
from isdg.core.files import json_text, locate
from isdg.core.languages import language_code
from isdg.core.limits import check_unicode
from isdg.core.outputs import OVERWRITE_HELP, Outputs
from isdg.core.reading import errors_in_file
from isdg.core.schema import Example
from isdg.corpora import open_corpus, xqa
from isdg.corpora.folders import write_folder
from isdg.corpora.predictions import read_predictions
from isdg.translation import Translator
from isdg.translation.examples import CorpusTranslator, Mode
from isdg.translation.spans import translate_answers

_SENTENCE_COUNTS = ("translated", "cached", "split", "unfinished", "untranslated")

Opener = Callable[[str], Translator]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=locate, help="a data file, or predictions")
    parser.add_argument("out", metavar="OUT", type=locate, help="a folder; for predictions, a file")
    parser.add_argument("--to", metavar="LANG", required=True, help="the language to write")
    options.add_corpus(parser)
    options.add_translation(parser)
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument(
        "--mode",
        choices=get_args(Mode),
        help="train (default) drops a question whose answer span is lost; test keeps every one",
    )
    kind.add_argument("--predictions", action="store_true", help='FILE is {"id": "answer", ...}')
    parser.add_argument(
        "--questions-only", action="store_true", help="keep the contexts in their own language"
    )
    options.add_sample(parser)
    options.add_split(parser, "an XQA split's own, else the mode")
    parser.add_argument("--overwrite", action="store_true", help=OVERWRITE_HELP)
    parser.add_argument("--json", action="store_true", help="print the counts as JSON")


def run(args: argparse.Namespace) -> None:
    opened: dict[str, Translator] = {}

    def open_translator(source: str) -> Translator:
        if source not in opened:
            opened[source] = Translator(args.model, source, args.to, **options.translation(args))
        return opened[source]

    result = (_predictions if args.predictions else _corpus)(args, open_translator)
    sentences: Counter[str] = sum((one.counts for one in opened.values()), Counter())
    result["sentences"] = {name: sentences[name] for name in _SENTENCE_COUNTS}
    if args.json:
        print(json.dumps(result))
        return
    for name, value in result.items():
        if isinstance(value, dict):
            value = ", ".join(f"{key} {count:,}" for key, count in value.items()).replace("_", " ")
        if value != "":
            print(f"{name.replace('_', ' ')}: {printable(value)}")


def _corpus(args: argparse.Namespace, open_translator: Opener) -> dict[str, Any]:
    mode: Any = args.mode or "train"
    target = language_code(args.to) or ""
    corpus = open_corpus(args.file, **options.corpus(args), split=args.split)
    own = xqa.find_split(corpus.files[0]) if corpus.open_domain else None
    split = args.split or (own.name if own else mode)
    translate = CorpusTranslator(
        open_translator, target, mode, corpus.open_domain, args.questions_only
    )
    examples: Iterable[Example] = corpus
    if args.sample:
        drawn = set(draw_sample((one.id for one in corpus), args.sample, args.seed))
        examples = (one for one in corpus if one.id in drawn)
    to = "xqa" if corpus.open_domain else "squad"
    places = write_folder(
        translate(examples), args.out, to, split, inputs=corpus.files, overwrite=args.overwrite
    )
    if not places:
        raise IsdgError(
            f"all {translate.counts['questions']:,} answers were lost in translation, so nothing "
            "was written. Check --lang, or choose a better --model."
        )
    return {
        "output": str(args.out / (split + (xqa.QUESTIONS if own else ".json"))),
        "questions": translate.counts["questions"],
        "written": sum(places.values()),
        **{name: translate.counts[name] for name in ("answers_kept", "answers_lost", "aliases")},
        "found_by": dict(translate.routes.most_common()),
    }


def _predictions(args: argparse.Namespace, open_translator: Opener) -> dict[str, Any]:
    if args.questions_only or args.sample:
        raise IsdgError("--questions-only and --sample are for data files. Leave them out.")
    if not args.lang:
        raise IsdgError("predictions do not say what language they are in. Give --lang.")
    predictions = read_predictions(args.file)
    with errors_in_file(args.file):
        for id_, text in predictions.items():
            check_unicode(f"prediction for {quoted(id_)}", id_ + text)
    out: Path = args.out / args.file.name.removesuffix(".gz") if args.out.is_dir() else args.out
    outputs = Outputs(inputs=[args.file], overwrite=args.overwrite)
    outputs.check_place(out)
    texts = translate_answers(list(predictions.values()), open_translator(args.lang))
    outputs.write_texts({out: json_text(dict(zip(predictions, texts, strict=True)))})
    return {"output": str(out), "written": len(predictions)}
