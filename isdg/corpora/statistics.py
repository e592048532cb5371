"""The corpus measures of Schäfer (2020), Tables 3.1 and 3.2, and the share of easy questions."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from isdg.core.schema import Example
from isdg.core.words.answers import find_answers
from isdg.core.words.sentences import sentence_spans
from isdg.core.words.splitting import Span, split_words, word_spans
from isdg.core.words.vocabulary import stop_words

MEASURES = (
    "question_words",
    "documents",
    "document_words",
    "document_bytes",
    "answer_words",
    "answer_bytes",
    "answer_occurrences",
    "with_answer",
    "lexical_overlap",
    "content_overlap",
    "easy",
)
WINDOW = 200  # characters, half on each side of the answer


class _Place(NamedTuple):
    context: int
    start: int
    end: int


class _Document(NamedTuple):
    words: int
    sentences: list[tuple[Span, frozenset[str]]]


def measure(examples: Iterable[Example]) -> dict[str, dict[str, float | None]]:
    """Return each language's number of questions, and its mean of each of `MEASURES`.

    A measure is None where no question has what it needs, such as an answer.
    """
    sums: dict[tuple[str, str], float] = {}
    counts: Counter[tuple[str, str]] = Counter()
    questions: Counter[str] = Counter()
    for example in examples:
        lang = example.lang or "unknown"
        questions[lang] += 1
        for name, value in _observations(example):
            sums[lang, name] = sums.get((lang, name), 0) + value
            counts[lang, name] += 1
    means = {key: total / counts[key] for key, total in sums.items()}
    return {
        lang: {"questions": questions[lang], **{name: means.get((lang, name)) for name in MEASURES}}
        for lang in sorted(questions)
    }


def _observations(example: Example) -> Iterator[tuple[str, float]]:
    question = split_words(example.question, example.question_lang or example.lang)
    documents = [_analyse(context, example.lang) for context in example.contexts]
    yield "question_words", len(question)
    yield "documents", len(documents)
    for context, document in zip(example.contexts, documents, strict=True):
        yield "document_words", document.words
        yield "document_bytes", _bytes(context)
    if example.answers:
        aliases = {gold.text for gold in example.answers}
        yield "answer_words", fmean(len(split_words(alias, example.lang)) for alias in aliases)
        yield "answer_bytes", fmean(map(_bytes, aliases))
    if example.labelled:
        yield from _answer_observations(example, {word.lower() for word in question}, documents)


def _answer_observations(
    example: Example, asked: set[str], documents: list[_Document]
) -> Iterator[tuple[str, float]]:
    annotated, found = _annotated(example), _found(example)
    content = asked - stop_words(example.question_lang or example.lang)
    yield "answer_occurrences", len(found or annotated)
    yield "with_answer", 100 * bool(found or annotated)
    yield "easy", 100 * _is_easy(content, documents, found | annotated)
    if places := annotated or found:
        windows = [_window(example.contexts[p.context], p, example.lang) for p in places]
        yield "lexical_overlap", fmean(len(asked & window) for window in windows)
        yield "content_overlap", fmean(len(content & window) for window in windows)


def _annotated(example: Example) -> set[_Place]:
    return {
        _Place(gold.context, gold.start, gold.start + len(gold.text))
        for gold in example.answers
        if gold.start is not None
    }


def _found(example: Example) -> set[_Place]:
    aliases = [gold.text for gold in example.answers]
    return {
        _Place(number, *span)
        for number, context in enumerate(example.contexts)
        for span in find_answers(context, aliases, example.lang)
    }


@lru_cache(maxsize=32)
def _analyse(text: str, lang: str | None) -> _Document:
    spans = sentence_spans(text, lang)
    sentences = [split_words(text[start:end], lang) for start, end in spans]
    bags = [frozenset(map(str.lower, words)) for words in sentences]
    return _Document(sum(map(len, sentences)), list(zip(spans, bags, strict=True)))


def _window(text: str, place: _Place, lang: str | None) -> set[str]:
    """Return the lower-cased words that lie wholly within the window around an answer."""
    left, right = place.start - WINDOW // 2, place.end + WINDOW // 2
    origin = max(left - WINDOW // 2, 0)  # a margin, so that a cut word is not taken for a whole one
    part = text[origin : right + WINDOW // 2]
    return {
        part[start:end].lower()
        for start, end in word_spans(part, lang)
        if left <= origin + start and origin + end <= right
    }


def _is_easy(content: set[str], documents: list[_Document], places: set[_Place]) -> bool:
    """Whether an answer starts in the first sentence that has the most words of `content`."""
    overlaps = (
        (len(content & words), number, span)
        for number, document in enumerate(documents)
        for span, words in document.sentences
    )
    shared, context, (start, end) = max(overlaps, key=lambda one: one[0], default=(0, 0, (0, 0)))
    return shared > 0 and any(p.context == context and start <= p.start < end for p in places)


def _bytes(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))
