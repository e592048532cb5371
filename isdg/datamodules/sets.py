"""A named set of questions: where it comes from, and what it is once prepared."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from isdg.corpora import read_corpus
from isdg.errors import IsdgError
from isdg.schema import Example, ScorerName


@dataclass(frozen=True)
class DataFile:
    """A file of questions.

    Args:
        path: SQuAD JSON, JSON Lines, Parquet, CSV or TSV; gzipped or not.
        lang: The language of the contexts. In a file of several languages, the one to take.
        question_lang: The language of the questions, if it is another.
        scorer: By default the file's own: `mlqa` for MLQA, otherwise `squad`.
        parser: A parser for this file alone, in place of `data.parser`.
    """

    path: str
    lang: str | None = None
    question_lang: str | None = None
    scorer: ScorerName | None = None
    parser: str | None = None


@dataclass(frozen=True)
class QuestionSet:
    """Questions that are featurised, answered and scored together."""

    name: str
    path: str
    examples: Sequence[Example]
    scorer: ScorerName
    parser: str
    repaired: frozenset[str]

    @classmethod
    def read(cls, name: str, file: DataFile, *, parser: str, labelled: bool) -> "QuestionSet":
        corpus = read_corpus(file.path, lang=file.lang, question_lang=file.question_lang)
        if labelled:
            corpus.require_labels()
        repaired = frozenset(note.id for note in corpus.repairs)
        scorer = file.scorer or corpus.scorer
        return cls(name, file.path, corpus.examples, scorer, file.parser or parser, repaired)

    @property
    def lang(self) -> str | None:
        return _only({example.lang for example in self.examples})

    @property
    def question_lang(self) -> str | None:
        return _only({example.question_lang for example in self.examples})

    def by_language(self) -> list["QuestionSet"]:
        """The set itself, or one named `NAME-xx` for each of its languages."""
        groups: dict[str | None, list[Example]] = {}
        for example in self.examples:
            groups.setdefault(example.lang, []).append(example)
        if len(groups) == 1:
            return [self]
        return [
            replace(self, name=f"{self.name}-{lang or 'und'}", examples=groups[lang])
            for lang in sorted(groups, key=str)
        ]

    def split(self, share: float) -> tuple["QuestionSet", "QuestionSet"]:
        """The rest, and `NAME-holdout`: a share of the passages, the same in every run."""
        passages = sorted({example.contexts for example in self.examples}, key=digest)
        if len(passages) < 2:
            raise IsdgError(
                f"{self.path} has one passage, so none can be held out. Set data.holdout to 0."
            )
        held = set(passages[: min(max(round(share * len(passages)), 1), len(passages) - 1)])
        rest = [example for example in self.examples if example.contexts not in held]
        taken = [example for example in self.examples if example.contexts in held]
        return replace(self, examples=rest), replace(
            self, name=f"{self.name}-holdout", examples=taken
        )


def check_names(sets: Sequence[QuestionSet]) -> None:
    """A set's name becomes the name of its files."""
    names = [part.name for part in sets]
    for name in names:
        if not re.fullmatch(r"\w[\w.+-]{0,99}", name):
            raise IsdgError(f"{name!r} cannot name a set. Use letters, digits, '.', '-' and '_'.")
        if names.count(name) > 1:
            raise IsdgError(f"two sets are named {name!r}. Rename one of them.")


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _only(values: set[str | None]) -> str | None:
    return next(iter(values)) if len(values) == 1 else None
