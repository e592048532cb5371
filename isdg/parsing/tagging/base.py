"""What a tagger is, and what it finds."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from isdg.core.schema import UPOS
from isdg.parsing.base import Adapter, library_call
from isdg.parsing.pieces import in_pieces

Layer = Literal["entities", "upos"]

# Part of every tagger's identity. Raise it when a change in this package alters any tag.
VERSION = 3

_BOTH: frozenset[Layer] = frozenset(("entities", "upos"))
_UPOS = {tag: tag for tag in UPOS}
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Entity:
    """`kind` is the model's own label, such as PERSON or PER."""

    start: int
    end: int
    kind: str


@dataclass(frozen=True, slots=True)
class Word:
    """A word or punctuation mark. The words of a token that they do not spell share its range."""

    start: int
    end: int
    upos: str


@dataclass(frozen=True, slots=True)
class Tags:
    """Ranges of one text, in text order. None starts or ends with white space."""

    words: tuple[Word, ...]
    entities: tuple[Entity, ...]
    sentences: tuple[tuple[int, int], ...]


class Tagger(Adapter, ABC):
    """Finds words and sentences, and the layers that a caller needs. It survives pickling."""

    def identity(self, lang: str) -> str:
        """A string that changes whenever the tags would, and is the same on every machine."""
        if lang not in self._identities:
            self._identities[lang] = f"{self._identify(lang)}/{VERSION}"
        return self._identities[lang]

    def tag(
        self, texts: Sequence[str], lang: str, *, need: Collection[Layer] = _BOTH
    ) -> list[Tags]:
        """The tags of each text, in order. Raises `IsdgError` if a needed layer has no model.

        Unless they are needed, there are no entities and every word is tagged X.
        """
        key = (lang, frozenset(need))
        with library_call():
            if key not in self._pipelines:
                self._pipelines[key] = self._load(*key)
        valid = [_SURROGATE.sub("\ufffd", text) for text in texts]
        found = in_pieces(valid, partial(self._run, self._pipelines[key]))
        return [_join(pieces, need) for pieces in found]

    @abstractmethod
    def _identify(self, lang: str) -> str:
        """The library, its version and a hash of the models."""

    @abstractmethod
    def _load(self, lang: str, need: frozenset[Layer]) -> Any:
        """The library's pipeline."""

    @abstractmethod
    def _run(self, pipeline: Any, texts: list[str]) -> list[Tags]:
        """Tag texts that are short and not blank."""


def _join(pieces: Iterable[tuple[int, Tags]], need: Collection[Layer]) -> Tags:
    known = _UPOS if "upos" in need else {}
    words: list[Word] = []
    entities: list[Entity] = []
    sentences: list[tuple[int, int]] = []
    for at, tags in pieces:
        words += (Word(at + w.start, at + w.end, known.get(w.upos, "X")) for w in tags.words)
        entities += (Entity(at + e.start, at + e.end, e.kind) for e in tags.entities)
        sentences += ((at + start, at + end) for start, end in tags.sentences)
    return Tags(tuple(words), tuple(entities) if "entities" in need else (), tuple(sentences))
