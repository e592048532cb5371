"""Select among the candidate questions, and write them as folders in XQA's format."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from isdg.core.digests import draw_sample
from isdg.core.errors import IsdgError
from isdg.core.schema import Document, Example, Gold
from isdg.core.words.answers import find_answers
from isdg.corpora import open_corpus
from isdg.corpora.folders import write_folder
from isdg.corpora.wikipedia.hooks import tidy_question
from isdg.corpora.wikipedia.pages import Wiki, corpus_language, paragraphs
from isdg.corpora.wikipedia.questions import Question, plain_words
from isdg.corpora.xqa import splits_in

log = logging.getLogger(__name__)

_SPLIT = "train"
_SAME_FACT = 0.5  # Jaccard similarity of the words of two questions with a common answer


class Exclusions:
    """The questions of dev and test sets, recognised even if they were cleaned another way."""

    def __init__(self, examples: Iterable[Example], lang: str) -> None:
        self._lang = lang
        self._questions: set[tuple[str, ...]] = set()
        self._by_answer: defaultdict[tuple[str, ...], list[set[str]]] = defaultdict(list)
        for example in examples:
            words = plain_words(tidy_question(example.question), lang)
            self._questions.add(words)
            for answer in example.answers:
                self._by_answer[plain_words(answer.text, lang)].append(set(words))

    def __contains__(self, question: Question) -> bool:
        words = plain_words(tidy_question(question.text), self._lang)
        return words in self._questions or any(
            len(other.intersection(words)) >= _SAME_FACT * len(other.union(words))
            for answer in question.answers
            for other in self._by_answer.get(plain_words(answer, self._lang), ())
        )


def without_repeats(
    questions: Iterable[Question], exclusions: Exclusions, lang: str, dropped: Counter[str]
) -> Iterator[Question]:
    seen = set()
    for question in questions:
        key = (question.title, plain_words(question.text, lang))
        if question in exclusions:
            dropped["excluded"] += 1
        elif key in seen:
            dropped["duplicate"] += 1
        else:
            yield question
        seen.add(key)


def with_articles(
    wiki: Wiki, questions: list[Question], code: str, require_answer: bool, dropped: Counter[str]
) -> tuple[list[Example], list[Document], int]:
    """Give each question its own article, without the first paragraph, as its only context.

    Returns the examples, all articles, and the number of examples whose article has an answer.
    """
    lang, texts = corpus_language(code), wiki.texts(code, [one.title for one in questions])
    bodies = {title: "\n".join(paragraphs(texts.pop(title), title)[1:]) for title in sorted(texts)}
    examples: list[Example] = []
    answered = 0
    for one in questions:
        body = bodies[one.title]
        has_answer = bool(find_answers(body, one.answers, lang))
        if not body or (require_answer and not has_answer):
            dropped["answer-not-in-article" if body else "article-too-short"] += 1
            continue
        answered += has_answer
        id_, golds = f"{_SPLIT}_{len(examples)}", tuple(map(Gold, one.answers))
        examples.append(Example(id_, one.text, (body,), golds, lang=lang, sources=(one.title,)))
    return examples, [Document(title, body) for title, body in bodies.items() if body], answered


def write_sets(
    examples: Sequence[Example],
    folder: Path,
    sizes: Sequence[int],
    seed: int,
    *,
    inputs: Sequence[Path],
    overwrite: bool,
) -> dict[int, Path]:
    """Write all questions and each subset that they can fill. A subset holds the smaller ones."""
    write = partial(write_folder, to="xqa", split=_SPLIT, inputs=inputs, overwrite=overwrite)
    earlier = _earlier_subsets(examples, folder, sizes)
    write(examples, folder)
    subsets = {}
    for size in sorted(set(sizes)):
        if size > len(examples):
            log.warning(f"warning: no subset of {size:,}; there are {len(examples):,} questions.")
            continue
        subsets[size] = folder / str(size)
        chosen = set(draw_sample((example.id for example in examples), size, seed))
        write((example for example in examples if example.id in chosen), subsets[size])
    for part in earlier:
        log.warning(
            f"warning: {part} is a subset from an earlier run, and is left as it was. "
            "Delete it, or add its size to --subsets."
        )
    return subsets


def _earlier_subsets(examples: Sequence[Example], folder: Path, sizes: Sequence[int]) -> list[Path]:
    """List the earlier subsets that stay. Refuse one with a question that is now dropped."""
    rewritten = {str(size) for size in sizes if size <= len(examples)}
    parts = [part for part in sorted(folder.glob("*/")) if part.name.isdecimal()]
    earlier = [part for part in parts if part.name not in rewritten and splits_in(part)]
    questions = {example.question for example in examples}
    for part in earlier:
        if any(example.question not in questions for example in open_corpus(part)):
            raise IsdgError(
                f"{part} is a subset from an earlier run, with questions that this run leaves out. "
                "Delete it, or choose another folder; what was fetched is kept."
            )
    return earlier
