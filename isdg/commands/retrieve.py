"""Attach the best documents of a collection to each question, and write XQA's format."""

import argparse
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from isdg.commands import options
from isdg.commands.options import count
from isdg.core.digests import draw_sample
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.files import locate
from isdg.core.languages import is_same_language
from isdg.core.outputs import OVERWRITE_HELP
from isdg.core.progress import progress
from isdg.core.schema import Example
from isdg.core.words.answers import find_answers
from isdg.corpora import Corpus, open_corpus
from isdg.corpora.documents import corpus_documents, distinct, read_documents, stated_languages
from isdg.corpora.folders import write_folder
from isdg.corpora.writing import check_split
from isdg.retrieval.base import RETRIEVERS, Retriever, RetrieverName
from isdg.retrieval.bm25 import Index
from isdg.retrieval.embedding import DEFAULT_MODEL, Embedder
from isdg.retrieval.hybrid import HybridIndex
from isdg.retrieval.rankers import shares_language


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a data file in any supported format")
    add("folder", metavar="OUT_DIR", help="where to write")
    add(
        "--documents",
        nargs="+",
        action="extend",
        default=[],
        metavar="PATH",
        help="more documents: folders, text, PDF, Word or HTML files, JSON Lines or data files",
    )
    add("--no-own", action="store_true", help="leave FILE's articles out of the collection")
    options.add_corpus(parser)
    options.add_split(parser, "dev")
    add(
        "--retriever",
        choices=RETRIEVERS,
        help="default: bm25 if questions and documents are known to share a language, else hybrid",
    )
    add("--embedding-model", default=DEFAULT_MODEL, metavar="NAME", help="a Hub name or a folder")
    options.add_prompts(parser)
    add("--top", type=count, default=10, metavar="K", help="documents a question (default: 10)")
    add("--force-gold", action="store_true", help="add a question's own article if it is not found")
    options.add_sample(parser)
    add("--overwrite", action="store_true", help=OVERWRITE_HELP)
    add("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    split = "dev" if args.split is None else args.split
    check_split(split)
    if args.no_own and not args.documents:
        raise IsdgError("--no-own leaves the collection empty. Name one with --documents.")
    corpus = open_corpus(args.file, **options.corpus(args), articles=True, split=args.split)
    lang, ids, asked_in_it = _languages_and_ids(corpus, args.force_gold)
    own = () if args.no_own else corpus_documents(corpus)
    documents = distinct(chain(own, read_documents(args.documents, lang=lang)))
    retriever = args.retriever or _default_retriever(args, lang if asked_in_it else None)
    index: Retriever
    if retriever == "bm25":
        index = Index(documents, lang)
    else:
        embedder = Embedder(args.embedding_model, **options.prompts(args), store_questions=True)
        index = HybridIndex(documents, embedder, words=retriever == "hybrid")
    chosen = set(draw_sample(ids, args.sample, args.seed) if args.sample else ids)
    questions = (example for example in corpus if example.id in chosen)
    counted = progress("Retrieving", questions, unit="questions", total=len(chosen))
    tally: Counter[str] = Counter()
    attached, folder = _attached(index, counted, args, tally), Path(args.folder).expanduser()
    inputs = [*corpus.files, *map(locate, args.documents)]
    write_folder(attached, folder, "xqa", split, inputs=inputs, overwrite=args.overwrite)
    report = {
        "questions": len(chosen),
        "documents": len(index.documents),
        "retriever": retriever,
        "top": args.top,
        "unmatched": tally["unmatched"],
        "gold_recall": _percent(tally["gold found"], tally["with gold"]),
        "forced": tally["with gold"] - tally["gold found"] if args.force_gold else 0,
        "answer_recall": _percent(tally["answer found"], tally["answered"]),
    }
    print(json.dumps(report) if args.json else _summary(report))


def _default_retriever(args: argparse.Namespace, shared: str | None) -> RetrieverName:
    """`shared` is the language of FILE's questions and contexts, if they have the same one."""
    if not shared:
        return "hybrid"
    for stated in stated_languages(args.documents, shared):
        # A document that states no language is taken to be in that of --lang, if that is given.
        if not (is_same_language(stated, shared) if stated else args.lang):
            return "hybrid"
    return "bm25"


def _languages_and_ids(corpus: Corpus, force_gold: bool) -> tuple[str | None, list[str], bool]:
    """Return the contexts' language, the ids, and whether all questions are in that language."""
    languages, ids, asked_in_it = set(), [], True
    for example in corpus:
        languages.add(example.lang)
        ids.append(example.id)
        asked_in_it &= shares_language(example)
        if force_gold and len(example.contexts) > 1:
            raise IsdgError(
                f"{printable(corpus.path)}: its questions have several documents, so the gold one "
                "is not known. Leave out --force-gold."
            )
    if len(languages) > 1:
        raise IsdgError(
            f"{printable(corpus.path)} is in several languages, and a collection has one. "
            f"Choose one of {', '.join(sorted(filter(None, languages)))} with --lang."
        )
    return languages.pop(), ids, asked_in_it


def _attached(
    index: Retriever, examples: Iterable[Example], args: argparse.Namespace, tally: Counter[str]
) -> Iterator[Example]:
    retrieved = index.retrieve(examples, k=args.top, force_gold=args.force_gold)
    for example, attached, found in retrieved:
        tally["unmatched"] += not attached.contexts
        if len(example.contexts) == 1 and example.contexts[0].strip():
            tally["with gold"] += 1
            tally["gold found"] += found
        if example.answers:
            tally["answered"] += 1
            tally["answer found"] += _has_answer(attached)
        yield attached


def _has_answer(example: Example) -> bool:
    aliases = [gold.text for gold in example.answers]
    return any(gold.start is not None for gold in example.answers) or any(
        find_answers(text, aliases, example.lang) for text in example.contexts
    )


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None


def _summary(report: dict[str, Any]) -> str:
    gold, answer = (
        "not known" if report[name] is None else f"{report[name]:.1f}%"
        for name in ("gold_recall", "answer_recall")
    )
    return (
        f"questions: {report['questions']:,}\n"
        f"documents in the collection: {report['documents']:,}\n"
        f"retriever: {report['retriever']}\n"
        f"questions that match nothing, and have no documents: {report['unmatched']:,}\n"
        f"recall of the gold document at {report['top']}: {gold}\n"
        f"gold documents forced in: {report['forced']:,}\n"
        f"questions with an answer in their documents: {answer}"
    )
