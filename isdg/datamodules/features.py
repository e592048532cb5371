"""Parsing and featurising a set of questions, each through its cache."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from isdg.datamodules.decoding import reachable_answers
from isdg.datamodules.sets import QuestionSet, digest
from isdg.datamodules.store import FORMAT, FeatureStore
from isdg.datamodules.windows import Featurizer, Parses, Window, texts_of
from isdg.errors import IsdgError
from isdg.files import cache_folder
from isdg.graph.nodes import Ints
from isdg.parsing import Parser, fill_cache, make_parser, parse_texts
from isdg.schema import Example
from isdg.scoring import score_answer


@dataclass(frozen=True)
class PreparedSet:
    """A set of questions with its windows."""

    questions: QuestionSet
    store: FeatureStore

    def windows_of(self, example: int) -> list[Window]:
        return [self.store[index] for index in self.store.windows_of(example)]

    def trainable(self) -> Ints:
        """The windows to train on: not those of a question whose answer no window holds."""
        return np.flatnonzero(~self._lost[self.store.rows["example"]])

    def counts(self) -> dict[str, int]:
        examples = self.questions.examples
        return {
            "windows": len(self.store),
            "questions_repaired": sum(one.id in self.questions.repaired for one in examples),
            **self.store.counts,
            "answers_in_no_window": int(self._lost.sum()),
        }

    def oracle(self, max_length: int | None = None) -> dict[str, float]:
        """The best scores that these subtokens allow, with answers up to `max_length` of them."""
        best = []
        for example, answers in zip(self.questions.examples, self._reachable, strict=True):
            texts = {text for text, length in answers if length <= (max_length or length)}
            scorer, lang = self.questions.scorer, example.lang
            scores = [score_answer(text, example, scorer, lang) for text in texts or {""}]
            best.append(np.max(scores, axis=0))
        exact_match, f1 = 100 * np.mean(best, axis=0)
        return {"exact_match": float(exact_match), "f1": float(f1)}

    @cached_property
    def _reachable(self) -> list[list[tuple[str, int]]]:
        examples = enumerate(self.questions.examples)
        return [reachable_answers(example, self.windows_of(index)) for index, example in examples]

    @cached_property
    def _lost(self) -> np.ndarray:
        rows = self.store.rows
        lost = np.array([bool(example.answers) for example in self.questions.examples])
        lost[rows["example"][rows["first"] != rows["null"]]] = False
        return lost


class Preparer:
    """Builds the windows of a set, unless the cache has them."""

    def __init__(self, featurizer: Featurizer, *, workers: int = 1) -> None:
        self.featurizer, self.workers = featurizer, workers
        self._parser = cache(make_parser)

    def prepare(self, questions: QuestionSet) -> PreparedSet:
        with _naming(questions):
            store = FeatureStore(cache_folder() / "features" / self._key(questions))
            if not store.is_whole():
                parses: Parses = {}
                if self.featurizer.needs_parses:
                    parser = self._parser(questions.parser)
                    parses = _parse_examples(questions.examples, parser, workers=self.workers)
                unknown = sum(parse.unknown_relations for parse in parses.values())
                counts = Counter(questions_cut=0, unknown_relations=unknown)
                store.write(self.featurizer.windows(questions.examples, parses, counts), counts)
        return PreparedSet(questions, store)

    def parse_shard(self, questions: QuestionSet, shard: tuple[int, int]) -> int:
        """Parse one share of the texts into the cache. Returns how many were missing."""
        if not self.featurizer.needs_parses:
            return 0
        with _naming(questions):
            parser = self._parser(questions.parser)
            return sum(
                fill_cache(parser, texts, lang, workers=self.workers, shard=shard)
                for lang, texts in texts_by_language(questions.examples).items()
            )

    def _key(self, questions: QuestionSet) -> str:
        content = hashlib.sha256()
        for one in questions.examples:
            golds = [(gold.text, gold.start, gold.context) for gold in one.answers]
            content.update(
                digest([one.question, one.contexts, golds, one.lang, one.question_lang]).encode()
            )
        languages = texts_by_language(questions.examples) if self.featurizer.needs_parses else {}
        parsers = {lang: self._parser(questions.parser).identity(lang) for lang in languages}
        return digest([FORMAT, content.hexdigest(), self.featurizer.identity, parsers])[:32]


def _parse_examples(examples: Sequence[Example], parser: Parser, *, workers: int = 1) -> Parses:
    """Questions and contexts, each in its own language."""
    return {
        (text, lang): parse
        for lang, texts in texts_by_language(examples).items()
        for text, parse in zip(
            texts, parse_texts(parser, texts, lang, workers=workers), strict=True
        )
    }


def texts_by_language(examples: Sequence[Example]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for text, lang in texts_of(examples):
        if lang is None:
            raise IsdgError(
                "this model parses its input, so it needs to know the language. "
                "Give `lang`, such as `lang: en` on a set or `--lang en`."
            )
        groups.setdefault(lang, []).append(text)
    return groups


@contextmanager
def _naming(questions: QuestionSet) -> Iterator[None]:
    try:
        yield
    except IsdgError as error:
        raise IsdgError(f"{questions.path}: {error}") from error
