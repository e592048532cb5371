"""The `Window` that both readers read, and how answers are marked in it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from isdg.config import InputConfig
from isdg.core.errors import IsdgError
from isdg.core.schema import Example, Gold, Parse
from isdg.core.words.splitting import Span
from isdg.graph.edges import edges_of
from isdg.graph.nodes import Ints, Records
from isdg.graph.paths import root_paths
from isdg.graph.relations import NO_TAG, NONE, RELATIONS
from isdg.parsing.tagging import Entity
from isdg.vectors import WordVectors

Text = tuple[str, str | None]
"""A text and its language."""
Parses = Mapping[Text, Parse]
Entities = Mapping[Text, Sequence[Entity]]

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
        ("match", "?", 2),  # whether the other text has this subtoken, and this word
        ("gold", "?", 2),  # whether an answer begins here, and whether one ends here
    ]
)
INSERTED = -1
"""An inserted tag or marker has this start and end, and adds nothing to an answer's length."""


class Window(NamedTuple):
    """A question and a segment of one of its contexts, which the model reads at once."""

    example: int
    context: int  # which of the example's contexts it shows
    null: int  # the position that stands for "no answer here"
    first: int  # the position where the first gold answer begins, or `null` without one
    last: int  # the position where that answer ends, or `null`
    tokens: Records  # (tokens,) of TOKEN
    links: Records  # (links,) of LINK
    spelling: Ints = np.empty(0, np.uint8)  # (bytes,) the words, for a reader of characters


@dataclass(frozen=True)
class Annotations:
    """What a featuriser is given besides the examples, and how it is to treat their questions."""

    parses: Parses = field(default_factory=dict)
    entities: Entities = field(default_factory=dict)
    vectors: Mapping[str | None, WordVectors] = field(default_factory=dict)
    hide_question: bool = False
    whole_question: bool = False


class Featurizer(ABC):
    """Turns examples into windows for one reader."""

    needs_parses = False
    needs_entities = False
    vector_width = 0  # stays 0 for a reader without word vectors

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
        self, examples: Sequence[Example], annotations: Annotations, counts: Counter[str]
    ) -> Iterator[Window]:
        """Yield every window of every example, in order. `counts` tallies what had to be cut."""

    def _question_length(self, length: int, annotations: Annotations, counts: Counter[str]) -> int:
        """Return how many question tokens are read. `whole_question` may take 7/8 of the room."""
        most = self.config.question_length
        if annotations.whole_question:
            most = max(most, self._room - max(self._room // 8, 1))
        counts["questions_cut"] += length > most
        return min(length, most)

    def _segments(self, length: int, question_length: int) -> Iterator[tuple[int, int]]:
        """Yield the range of a context's tokens that each of its windows shows."""
        room = self._room - question_length
        step = min(self.config.step, room)
        if question_length > self.config.question_length:  # short segments must still overlap
            step = min(step, -(-room // 2))
        for start in range(0, max(length - room, 0) + step, step):
            yield start, min(start + room, length)

    @staticmethod
    def _gold_spans(example: Example, context: int, starts: Ints, ends: Ints) -> list[Span]:
        """Find the token spans that training takes as gold. starts, ends: (tokens,)"""
        golds = [gold for gold in example.targets if gold.context == context]
        return [span for gold in golds if (span := gold_span(starts, ends, gold))]

    @staticmethod
    def _mark_gold(tokens: Records, spans: Sequence[Span], shown: Span, at: int) -> Span | None:
        """Mark the spans that a window shows whole, and return the first one's positions.

        tokens: (tokens,) of TOKEN, with the range `shown` of the context from position `at`
        """
        start, stop = shown
        inside = [(a - start + at, b - start + at) for a, b in spans if start <= a and b < stop]
        for first, last in inside:
            tokens["gold"][first, 0] = tokens["gold"][last, 1] = True
        return inside[0] if inside else None


def texts_of(examples: Sequence[Example]) -> list[Text]:
    """List the distinct questions and contexts, each with its language."""
    questions = [(example.question, example.question_lang) for example in examples]
    contexts = [(text, example.lang) for example in examples for text in example.contexts]
    return list(dict.fromkeys(questions + contexts))


def plain_tokens(ids: Ints) -> Records:
    """Make tokens without a tree or characters. ids: (tokens,). returns: (tokens,) of TOKEN"""
    tokens = np.zeros(len(ids), TOKEN)
    tokens["id"], tokens["upos"], tokens["relation"] = ids, NO_TAG, NONE
    tokens["sentence"] = tokens["parent"] = -1
    return tokens


def gold_span(starts: Ints, ends: Ints, gold: Gold) -> tuple[int, int] | None:
    """Find the first and last subtoken that overlap a gold answer. starts, ends: (subtokens,)"""
    if gold.start is None:
        return None
    gold_end = gold.start + len(gold.text)
    hits = np.flatnonzero((starts < ends) & (ends > gold.start) & (starts < gold_end))
    return (int(hits[0]), int(hits[-1])) if len(hits) else None


def list_edges(window: Window, relations: Sequence[str] = RELATIONS) -> list[tuple[int, int, str]]:
    edges = edges_of(window.links, len(window.tokens)).T.tolist()
    return sorted((source, target, relations[relation]) for source, target, relation in edges)


def list_paths(window: Window, length: int) -> list[list[int | str]]:
    """List each node's outgoing path of up to `length` nodes as node, relation, node, ..."""
    count = len(window.tokens)
    paths = root_paths(window.tokens["parent"], window.tokens["relation"], length).tolist()
    return [
        [step if step < count else RELATIONS[step - count] for step in path if step >= 0]
        for path in paths
    ]
