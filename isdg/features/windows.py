"""The window, which both readers read, and how answers are marked in it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from isdg.config import InputConfig
from isdg.core.errors import IsdgError
from isdg.core.schema import Example, Gold, Parse
from isdg.graph.nodes import Ints, Records
from isdg.graph.relations import NO_TAG, NONE
from isdg.parsing.tagging import Entity
from isdg.vectors import WordVectors

Text = tuple[str, str | None]
"""A text and its language."""
Parses = Mapping[Text, Parse]

TOKEN = np.dtype(
    [
        ("id", "<i4"),
        ("type", "u1"),
        ("start", "<i4"),  # characters of the context; empty where no answer may begin or end
        ("end", "<i4"),
        ("upos", "u1"),
        ("entity", "u1"),
        ("sentence", "<i2"),  # counted within the window; -1 outside any sentence
        ("parent", "<i2"),  # the next node on the root path, or -1
        ("relation", "u1"),  # to that node
        ("match", "?", 2),  # whether the other text has this subtoken, and whether its word
        ("gold", "?", 2),  # whether an answer begins here, and whether one ends here
    ]
)
INSERTED = -1
"""The start and end of a tag or marker. It does not count towards an answer's length."""


class Window(NamedTuple):
    """What the model reads at once.

    example, context: which question, and which of its contexts
    null:             the position that stands for "no answer here"
    first, last:      the positions of the first gold answer, both `null` without one
    tokens:           (tokens,) of TOKEN
    links:            (links,) of LINK
    spelling:         (bytes,) the words themselves, for a reader of characters
    """

    example: int
    context: int
    null: int
    first: int
    last: int
    tokens: Records
    links: Records
    spelling: Ints = np.empty(0, np.uint8)


@dataclass(frozen=True)
class Annotations:
    """What a featuriser is given besides the examples, and how it is to treat their questions."""

    parses: Parses = field(default_factory=dict)
    entities: Mapping[Text, Sequence[Entity]] = field(default_factory=dict)
    vectors: Mapping[str | None, WordVectors] = field(default_factory=dict)
    hide_question: bool = False
    whole_question: bool = False


class Featurizer(ABC):
    """Turns examples into windows for one reader."""

    needs_parses = False
    needs_entities = False
    vector_width = 0
    """Of the word vectors that it needs, if any."""

    def __init__(self, config: InputConfig, specials: int) -> None:
        """specials: the tokens of a window that belong to neither question nor context"""
        self.config, self._room = config, config.window - specials
        if self._room <= config.question_length:
            raise IsdgError(
                f"a window of {config.window} tokens leaves no room for the context. Raise "
                "model.inputs.window or lower model.inputs.question_length."
            )

    @property
    @abstractmethod
    def identity(self) -> dict[str, object]:
        """Everything about this featuriser that shapes its windows."""

    @abstractmethod
    def windows(
        self,
        examples: Sequence[Example],
        annotations: Annotations,
        counts: Counter[str],
    ) -> Iterator[Window]:
        """Every window of every example, in order. What had to be cut is added to `counts`."""

    def _question_length(self, length: int, annotations: Annotations, counts: Counter[str]) -> int:
        """How much of a question is read. Even a whole one leaves the context an eighth."""
        most = self.config.question_length
        if annotations.whole_question:
            most = max(most, self._room - max(self._room // 8, 1))
        counts["questions_cut"] += length > most
        return min(length, most)

    def _segments(self, length: int, question_length: int) -> Iterator[tuple[int, int]]:
        """The ranges of a context's tokens that its windows show."""
        room = self._room - question_length
        step = min(self.config.step, room)
        if question_length > self.config.question_length:  # the little room must still overlap
            step = min(step, -(-room // 2))
        for start in range(0, max(length - room, 0) + step, step):
            yield start, min(start + room, length)


def texts_of(examples: Sequence[Example]) -> list[Text]:
    """The distinct questions and contexts, each with its language."""
    questions = [(example.question, example.question_lang) for example in examples]
    contexts = [(text, example.lang) for example in examples for text in example.contexts]
    return list(dict.fromkeys(questions + contexts))


def plain_tokens(ids: Ints) -> Records:
    """ids: (tokens,); returns: (tokens,) of TOKEN, outside any tree and owning no characters"""
    tokens = np.zeros(len(ids), TOKEN)
    tokens["id"], tokens["upos"], tokens["relation"] = ids, NO_TAG, NONE
    tokens["sentence"] = tokens["parent"] = -1
    return tokens


def gold_span(starts: Ints, ends: Ints, gold: Gold) -> tuple[int, int] | None:
    """The first and last subtoken that overlap a gold answer.

    starts, ends: (subtokens,)
    """
    if gold.start is None:
        return None
    hits = np.flatnonzero(
        (starts < ends) & (ends > gold.start) & (starts < gold.start + len(gold.text))
    )
    return (int(hits[0]), int(hits[-1])) if len(hits) else None


def target_spans(example: Example, context: int, starts: Ints, ends: Ints) -> list[tuple[int, int]]:
    """What training points at in one context. starts, ends: (subtokens,)"""
    golds = [gold for gold in example.targets if gold.context == context]
    return [span for gold in golds if (span := gold_span(starts, ends, gold))]


def mark_answers(
    tokens: Records, spans: Sequence[tuple[int, int]], shown: tuple[int, int], at: int
) -> tuple[int, int] | None:
    """In place: mark the spans that a window shows whole. Returns the first one's positions.

    tokens: (tokens,) of TOKEN, with the range `shown` of the context from position `at`
    """
    start, stop = shown
    inside = [(a - start + at, b - start + at) for a, b in spans if start <= a and b < stop]
    for first, last in inside:
        tokens["gold"][first, 0] = tokens["gold"][last, 1] = True
    return inside[0] if inside else None
