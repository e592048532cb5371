"""Laying a question and a stretch of its context out as one window, with its graph."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import NamedTuple

import numpy as np
from transformers import PreTrainedTokenizerBase

from isdg.config import InputConfig
from isdg.datamodules.subtokens import Subtokenizer, Subtokens
from isdg.errors import IsdgError
from isdg.graph.edges import LINK, cross_type_links, is_root, join, tree_links
from isdg.graph.nodes import Ints, Records
from isdg.graph.paths import parents_within
from isdg.graph.relations import NO_TAG, NONE
from isdg.graph.scramble import scramble
from isdg.schema import Example, Gold, Parse

Parses = Mapping[tuple[str, str | None], Parse]
"""By text and language."""

TOKEN = np.dtype(
    [
        ("id", "<i4"),
        ("type", "u1"),
        ("start", "<i4"),  # characters of the context; empty where no answer may begin or end
        ("end", "<i4"),
        ("upos", "u1"),
        ("sentence", "<i2"),  # counted within the window; -1 outside any sentence
        ("parent", "<i2"),  # the next node on the root path, or -1
        ("relation", "u1"),  # to that node
    ]
)
_EXAMPLES_AT_ONCE = 2048


class Window(NamedTuple):
    """What the model reads at once.

    example, context: which question, and which of its contexts
    null:             the position that stands for "no answer here"
    first, last:      the positions of the gold answer, both `null` without one
    tokens:           (tokens,) of TOKEN
    links:            (links,) of LINK
    """

    example: int
    context: int
    null: int
    first: int
    last: int
    tokens: Records
    links: Records


class _Stretch(NamedTuple):
    """Part of a text, with positions counted from its own start."""

    tokens: Records
    links: Records
    roots: Ints


class Featurizer:
    """Turns examples into windows for one backbone."""

    def __init__(
        self, tokenizer: PreTrainedTokenizerBase, config: InputConfig, *, syntax: bool
    ) -> None:
        self.config = config
        self.needs_parses = syntax or config.tokenization == "words"
        self._subtokenizer = Subtokenizer(tokenizer)
        self._specials, self._types = _pair_template(tokenizer)
        self._room = config.window - sum(map(len, self._specials))
        if self._room <= config.question_length:
            raise IsdgError(
                f"a window of {config.window} subtokens leaves no room for the context. Raise "
                "model.inputs.window or lower model.inputs.question_length."
            )

    @cached_property
    def identity(self) -> dict[str, object]:
        """Everything about this featuriser that shapes its windows."""
        return {
            "tokenizer": self._subtokenizer.identity(),
            "template": [part.tolist() for part in self._specials] + self._types,
            "parsed": self.needs_parses,
            **asdict(self.config),
        }

    def windows(
        self, examples: Sequence[Example], parses: Parses, counts: Counter[str]
    ) -> Iterator[Window]:
        """Every window of every example, in order. What had to be cut is added to `counts`."""
        for offset in range(0, len(examples), _EXAMPLES_AT_ONCE):
            chunk = examples[offset : offset + _EXAMPLES_AT_ONCE]
            cut = self._subtokenize(texts_of(chunk), parses)
            stretches: dict[object, _Stretch] = {}
            for index, example in enumerate(chunk, offset):
                question = cut[example.question, example.question_lang]
                length = min(len(question.ids), self.config.question_length)
                counts["questions_cut"] += length < len(question.ids)
                asked = _stretch(question, 0, length)
                asked.tokens["start"] = asked.tokens["end"] = 0
                for number, text in enumerate(example.contexts):
                    context = cut[text, example.lang]
                    golds = [gold for gold in example.answers if gold.context == number]
                    span = gold_span(context.starts, context.ends, golds[0]) if golds else None
                    for start, stop in self._ranges(len(context.ids), self._room - length):
                        key = (text, example.lang, start, stop)
                        if key not in stretches:
                            stretches[key] = _stretch(context, start, stop)
                        inside = span and start <= span[0] and span[1] < stop
                        answer = (span[0] - start, span[1] - start) if span and inside else None
                        yield self._window(index, number, asked, stretches[key], answer)

    def _subtokenize(
        self, keys: Sequence[tuple[str, str | None]], parses: Parses
    ) -> dict[tuple[str, str | None], Subtokens]:
        texts = [text for text, _ in keys]
        if self.config.trees == "scrambled":
            parses = {key: scramble(parses[key]) for key in keys if key in parses}
        if self.config.tokenization == "words":
            cut = self._subtokenizer.words(texts, [parses[key] for key in keys])
        else:
            cut = self._subtokenizer.native(texts, [parses.get(key) for key in keys])
        return dict(zip(keys, cut, strict=True))

    def _ranges(self, length: int, room: int) -> Iterator[tuple[int, int]]:
        step = min(self.config.step, room)
        for start in range(0, max(length - room, 0) + step, step):
            yield start, min(start + room, length)

    def _window(
        self,
        example: int,
        context: int,
        asked: _Stretch,
        passage: _Stretch,
        answer: tuple[int, int] | None,
    ) -> Window:
        before, between, after = self._specials
        question_at = len(before)
        context_at = question_at + len(asked.tokens) + len(between)
        question, text = _moved(asked, question_at, 0), _moved(passage, context_at, context_at)
        question.tokens["type"], text.tokens["type"] = self._types
        tokens = join(before, question.tokens, between, text.tokens, after)
        links = join(question.links, text.links, cross_type_links(question.roots, text.roots))
        null = 0 if len(before) else len(asked.tokens)
        first, last = (answer[0] + context_at, answer[1] + context_at) if answer else (null, null)
        return Window(example, context, null, first, last, tokens, links)


def texts_of(examples: Sequence[Example]) -> list[tuple[str, str | None]]:
    """The distinct questions and contexts, each with its language."""
    questions = [(example.question, example.question_lang) for example in examples]
    contexts = [(text, example.lang) for example in examples for text in example.contexts]
    return list(dict.fromkeys(questions + contexts))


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


def _stretch(text: Subtokens, start: int, stop: int) -> _Stretch:
    tokens = _plain_tokens(text.ids[start:stop])
    tokens["start"], tokens["end"] = text.starts[start:stop], text.ends[start:stop]
    if text.nodes is None or start == stop:
        return _Stretch(tokens, np.empty(0, LINK), np.empty(0, np.int64))
    nodes = text.nodes[start:stop]
    tokens["upos"], tokens["relation"] = nodes["upos"], nodes["relation"]
    tokens["sentence"] = nodes["sentence"] - max(nodes["sentence"][0], 0)
    tokens["parent"] = parents_within(text.nodes, start, stop)
    return _Stretch(tokens, tree_links(nodes), np.flatnonzero(is_root(nodes)))


def _moved(stretch: _Stretch, position: int, sentence: int) -> _Stretch:
    """A copy that begins at `position`, with its sentences counted from `sentence`."""
    tokens, links = join(stretch.tokens), join(stretch.links)
    for column, shift in ((tokens["parent"], position), (tokens["sentence"], sentence)):
        np.add(column, shift, out=column, where=column >= 0)
    links["source"] += position
    links["target"] += position
    return _Stretch(tokens, links, stretch.roots + position)


def _plain_tokens(ids: Ints) -> Records:
    tokens = np.zeros(len(ids), TOKEN)
    tokens["id"], tokens["upos"], tokens["relation"] = ids, NO_TAG, NONE
    tokens["sentence"] = tokens["parent"] = -1
    return tokens


def _pair_template(tokenizer: PreTrainedTokenizerBase) -> tuple[list[Records], list[int]]:
    """The special tokens before, between and after two texts, and the type id of each text."""
    pair = tokenizer("a", "b")
    tokens = _plain_tokens(np.array(pair["input_ids"]))
    tokens["type"] = pair.get("token_type_ids", 0)
    owners = np.array(pair.sequence_ids())
    question, context = np.flatnonzero(owners == 0), np.flatnonzero(owners == 1)
    before, between = tokens[: question[0]], tokens[question[-1] + 1 : context[0]]
    if not len(before) and not len(between):
        raise IsdgError(
            "this backbone's tokeniser puts no special token before the context, so nothing can "
            "stand for 'no answer'. Choose an encoder such as mBERT, XLM-R or mT5."
        )
    types = tokens["type"][[question[0], context[0]]].tolist()
    return [before, between, tokens[context[-1] + 1 :]], types
