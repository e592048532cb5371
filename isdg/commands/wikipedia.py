"""Build target-language training data in XQA's format from Wikipedia, or from a dump of it."""

import argparse
import json
import re
from collections import Counter
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

from isdg.commands import options
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.files import locate
from isdg.core.outputs import OVERWRITE_HELP
from isdg.corpora import Corpus, open_corpus
from isdg.corpora.languages import warn_of_other_language
from isdg.corpora.wikipedia import building, questions
from isdg.corpora.wikipedia.api import ApiWiki
from isdg.corpora.wikipedia.dump import DumpWiki
from isdg.corpora.wikipedia.pages import Wiki, corpus_language
from isdg.retrieval.bm25 import Index
from isdg.translation import Translator

DEFAULT_API = "https://{lang}.wikipedia.org/w/api.php"
_CODE = r"(?:[a-z]{2,3}|simple)(?:-[a-z]+)*"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    approaches = parser.add_subparsers(dest="approach", metavar="APPROACH", required=True)
    about = 'cloze questions from a "Did you know" archive'
    archive = approaches.add_parser("did-you-know", help=about, description=about)
    archive.add_argument("--lang", type=_code, required=True, help="the wiki's language")
    archive.add_argument(
        "--archive",
        action="append",
        required=True,
        metavar="PAGE_OR_PREFIX",
        help="read every page whose title starts with this; may be repeated",
    )
    _add_common(archive)
    about = "translated questions, with the articles that language links lead to"
    links = approaches.add_parser("links", help=about, description=about)
    links.add_argument("file", metavar="FILE", help="questions whose answers are article titles")
    links.add_argument("--lang", type=_code, required=True, help="the language of FILE")
    links.add_argument("--to", type=_code, required=True, help="the target language")
    options.add_translation(links)
    links.add_argument(
        "--min-overlap",
        type=_share,
        default=0.6,
        metavar="SHARE",
        help="the share of a question's words that its source article must have (default: 0.6)",
    )
    _add_common(links)


def _add_common(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("out", metavar="OUT_DIR", help="the folder for train.txt and train_doc.json")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--api", default=DEFAULT_API, metavar="URL", help="default: %(default)s")
    source.add_argument(
        "--dump", nargs="+", action="extend", metavar="[LANG=]FILE", help="JSON Lines of pages"
    )
    add("--contact", help="your e-mail address, or your user page's URL; Wikipedia requires one")
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add("--exclude", **several, metavar="FILE", help="drop the questions of these dev or test sets")
    add("--top", type=options.count, default=10, metavar="K", help="documents per question (10)")
    add("--force-gold", action="store_true", help="always include the question's own article")
    add("--require-answer", action="store_true", help="drop a question if its article has none")
    add("--subsets", **several, type=options.count, metavar="N", help="also write OUT_DIR/N")
    add("--seed", type=int, default=0, help="the seed of the subsets (default: 0)")
    add("--overwrite", action="store_true", help=OVERWRITE_HELP)
    add("--json", action="store_true", help="print the counts as JSON")


def run(args: argparse.Namespace) -> None:
    folder, code = locate(args.out), getattr(args, "to", args.lang)
    lang, dumps = corpus_language(code), [_dump(text, args.lang) for text in args.dump or ()]
    source = _source(args) if args.approach == "links" else None
    held_out = [open_corpus(path, lang=lang, any_ids=True) for path in args.exclude]
    for corpus in held_out:
        warn_of_other_language(corpus.files, lang)
    inputs = [file for corpus in (source, *held_out) if corpus is not None for file in corpus.files]
    inputs += [path for _, path in dumps]
    exclusions = building.Exclusions(chain.from_iterable(held_out), lang)
    dropped: Counter[str] = Counter()
    wiki = DumpWiki(dumps) if dumps else ApiWiki(args.api, args.contact)
    with closing(wiki):
        if source is None:
            found = questions.questions_from_archive(wiki, code, args.archive, dropped)
        else:
            found = _questions_from_links(wiki, source, args, dropped)
        fresh = list(building.without_repeats(found, exclusions, lang, dropped))
        own, articles, answered = building.with_articles(
            wiki, fresh, code, args.require_answer, dropped
        )
    if not own:
        raise _nothing_left(dropped)
    examples = list(Index(articles, lang).attach(own, k=args.top, force_gold=args.force_gold))
    subsets = building.write_sets(
        examples, folder, args.subsets, args.seed, inputs=inputs, overwrite=args.overwrite
    )
    pairs = zip(own, examples, strict=True)
    summary = {
        "found": len(examples) + dropped.total(),
        "written": len(examples),
        "dropped": dict(dropped.most_common()),
        "articles": len(articles),
        "answer_in_article": answered,
        "article_retrieved": sum(old.sources[0] in new.sources for old, new in pairs),
        "subsets": {str(size): str(path) for size, path in subsets.items()},
    }
    print(json.dumps(summary) if args.json else _describe(summary, folder))


def _source(args: argparse.Namespace) -> Corpus:
    lang = corpus_language(args.lang)
    if lang == corpus_language(args.to):
        raise IsdgError("--lang and --to are the same language. Give the target's code to --to.")
    if "{lang}" not in args.api:
        raise IsdgError("language links join two wikis. Put {lang} in --api where they differ.")
    return open_corpus(args.file, lang=lang, question_lang=lang)


def _dump(text: str, default_lang: str) -> tuple[str, Path]:
    named = re.fullmatch(f"({_CODE})=(.+)", text)
    return (named[1], locate(named[2])) if named else (default_lang, locate(text))


def _questions_from_links(
    wiki: Wiki, source: Corpus, args: argparse.Namespace, dropped: Counter[str]
) -> list[questions.Question]:
    lang, to = corpus_language(args.lang), corpus_language(args.to)
    translator = Translator(args.model, lang, to, **options.translation(args))
    linked = questions.follow_links(wiki, source, args.lang, args.to, args.min_overlap, dropped)
    return list(questions.translate_questions(linked, translator))


def _nothing_left(dropped: Counter[str]) -> IsdgError:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.most_common())
    cause = f"every question was dropped ({reasons})" if dropped else "no question was found"
    return IsdgError(
        f"{cause}, so nothing was written. Check the languages, and that the input is an "
        "archive's wikitext or has article titles for answers."
    )


def _describe(summary: dict[str, Any], folder: Path) -> str:
    lines = [f"wrote {summary['written']:,} of {summary['found']:,} questions to {folder}"]
    lines += [f"  dropped {count:,}: {reason}" for reason, count in summary["dropped"].items()]
    lines += [
        f"articles searched: {summary['articles']:,}",
        f"questions whose article has the answer: {summary['answer_in_article']:,}",
        f"questions whose article is among their documents: {summary['article_retrieved']:,}",
        *(f"subset of {size}: {path}" for size, path in summary["subsets"].items()),
    ]
    return "\n".join(map(printable, lines))


def _code(text: str) -> str:
    if not re.fullmatch(_CODE, text.lower()):
        raise argparse.ArgumentTypeError("write a Wikipedia's language code, such as de")
    return text.lower()


def _share(text: str) -> float:
    if not re.fullmatch(r"0|0?\.\d+|1(\.0*)?", text):
        raise argparse.ArgumentTypeError("write a number from 0 to 1")
    return float(text)
