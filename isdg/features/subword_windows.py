"""Lay out a question and a segment of its context as one window, with its graph."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from transformers import PreTrainedTokenizerBase

from isdg.config import InputConfig
from isdg.core.errors import IsdgError
from isdg.core.schema import UPOS, Example
from isdg.core.words.splitting import word_spans
from isdg.features import markup
from isdg.features.subtokens import Subtokenizer, Subtokens
from isdg.features.windows import Annotations, Featurizer, Text, Window, plain_tokens, texts_of
from isdg.graph.edge_types import EdgeTypes, Nodes
from isdg.graph.edges import LINK, is_root, join, tree_links
from isdg.graph.matches import matching_words
from isdg.graph.nodes import Records, scramble
from isdg.graph.paths import parents_within

_SEGMENTS_KEPT = 256  # the questions about one passage follow each other, and share its segments


class Template(NamedTuple):
    """The special tokens around two texts, each (tokens,) of TOKEN, and each text's type id."""

    before: Records
    between: Records
    after: Records
    types: tuple[int, int]


class SubwordFeaturizer(Featurizer):
    """Turns examples into windows for one backbone.

    edges:   the types that join the trees; None for a model that reads no syntax
    matches: mark the subtokens and words that question and context share
    paired:  false where there is no question, and the context stands alone
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        config: InputConfig,
        *,
        edges: EdgeTypes | None,
        entities: bool = False,
        matches: bool = False,
        paired: bool = True,
    ) -> None:
        self._template = _template(tokenizer, paired)
        super().__init__(config, specials=sum(map(len, self._template[:3])))
        self.edges, self.matches = edges, matches
        self.needs_parses = bool(edges) or config.tokenization == "words" or config.tags == "pos"
        self.needs_entities = entities or config.tags == "entities"
        self._subtokenizer = Subtokenizer(tokenizer)
        self._tag_ids = self._subtokenizer.bare_ids([*UPOS, *markup.MARKERS])

    @cached_property
    def identity(self) -> dict[str, object]:
        *specials, types = self._template
        return {
            "tokenizer": self._subtokenizer.identity(),
            "template": [*(part[["id", "type"]].tolist() for part in specials), types],
            "parsed": self.needs_parses,
            "edges": self.edges and self.edges.identity,
            "entities": self.needs_entities,
            "matches": self.matches,
            **asdict(self.config),
        }

    def windows(
        self, examples: Sequence[Example], annotations: Annotations, counts: Counter[str]
    ) -> Iterator[Window]:
        cut = self._subtokenize(texts_of(examples), annotations)
        segments: LRUCache[object, _Segment] = LRUCache(_SEGMENTS_KEPT)
        for index, example in enumerate(examples):
            asked = (example.question, example.question_lang)
            question = self._question(asked, cut[asked], annotations, counts)
            null = 0 if len(self._template.before) else len(question.tokens)
            for number, text in enumerate(example.contexts):
                key = (text, example.lang)
                context = self._tagged(cut[key], key, annotations)
                spans = self._gold_spans(example, number, context.starts, context.ends)
                for shown in self._segments(len(context.ids), len(question.tokens)):
                    if (segment := segments.get((key, shown))) is None:
                        segment = segments[key, shown] = _Segment(text, context, *shown)
                    tokens, links, context_at = self._lay_out(question, segment)
                    first, last = self._mark_gold(tokens, spans, shown, context_at) or (null, null)
                    yield Window(index, number, null, first, last, tokens, links)

    def _subtokenize(self, keys: Sequence[Text], annotations: Annotations) -> dict[Text, Subtokens]:
        texts, parses = [text for text, _ in keys], annotations.parses
        if self.config.trees == "scrambled":
            parses = {key: scramble(parses[key]) for key in keys if key in parses}
        if self.config.tokenization == "words":
            cut = self._subtokenizer.words(texts, [parses[key] for key in keys])
        else:
            cut = self._subtokenizer.native(texts, [parses.get(key) for key in keys])
        if self.needs_entities:
            cut = list(map(markup.with_entities, cut, (annotations.entities[key] for key in keys)))
        return dict(zip(keys, cut, strict=True))

    def _question(
        self, asked: Text, subtokens: Subtokens, annotations: Annotations, counts: Counter[str]
    ) -> "_Segment":
        text, lang = asked
        if annotations.hide_question:
            subtokens = self._subtokenizer.unknown(len(word_spans(text, lang)) or 1)
        length = self._question_length(len(subtokens.ids), annotations, counts)
        question = _Segment(text, subtokens, 0, length)
        question.tokens["start"] = question.tokens["end"] = 0
        return question

    def _tagged(self, context: Subtokens, key: Text, annotations: Annotations) -> Subtokens:
        if self.config.tags == "pos":
            return markup.with_pos_tags(context, self._tag_ids)
        if self.config.tags == "entities":
            return markup.with_markers(context, annotations.entities[key], self._tag_ids)
        return context

    def _lay_out(self, question: "_Segment", context: "_Segment") -> tuple[Records, Records, int]:
        """Return the (tokens,) of TOKEN, the (links,) of LINK, and where the context begins."""
        before, between, after, types = self._template
        context_at = len(before) + len(question.tokens) + len(between)
        first, first_links, first_nodes = question.placed(len(before), 0)
        second, second_links, second_nodes = context.placed(context_at, context_at)
        first["type"], second["type"] = types
        links = join(first_links, second_links)
        if self.edges:
            links = self.edges.added_to(links, first_nodes, second_nodes)
        tokens = join(before, first, between, second, after)
        if self.matches:
            for own, other in permutations((first_nodes.positions, second_nodes.positions)):
                tokens["match"][own, 0] = np.isin(tokens["id"][own], tokens["id"][other])
            tokens["match"][matching_words(first_nodes, second_nodes), 1] = True
        return tokens, links, context_at


class _Segment:
    """A range of a text's subtokens, with positions counted from its own start."""

    def __init__(self, text: str, whole: Subtokens, start: int, stop: int) -> None:
        self.text, self.whole, self.start = text, whole, start
        self.tokens = tokens = plain_tokens(whole.ids[start:stop])  # (subtokens,) of TOKEN
        self.links = np.empty(0, LINK)  # (links,) of LINK
        self.is_root = np.zeros(len(tokens), bool)  # (subtokens,)
        tokens["start"], tokens["end"] = whole.starts[start:stop], whole.ends[start:stop]
        if whole.entities is not None:
            tokens["entity"] = whole.entities[start:stop]
        if whole.nodes is not None and start != stop:
            nodes = whole.nodes[start:stop]
            tokens["upos"], tokens["relation"] = nodes["upos"], nodes["relation"]
            tokens["sentence"] = nodes["sentence"] - max(nodes["sentence"][0], 0)
            tokens["parent"] = parents_within(whole.nodes, start, stop)
            self.links, self.is_root = tree_links(nodes), is_root(nodes)

    def placed(self, position: int, sentence: int) -> tuple[Records, Records, Nodes]:
        """Copy the segment so that it begins at `position`, and its sentences at `sentence`."""
        tokens, links = join(self.tokens), join(self.links)
        for column, shift in ((tokens["parent"], position), (tokens["sentence"], sentence)):
            np.add(column, shift, out=column, where=column >= 0)
        links["source"] += position
        links["target"] += position
        positions = np.arange(position, position + len(tokens))
        upos, sentences = tokens["upos"], tokens["sentence"]
        return tokens, links, Nodes(positions, upos, sentences, self.is_root, lambda: self._words)

    @cached_property
    def _words(self) -> list[str]:
        """Spell each subtoken's whole word, even where the segment shows only a part of it."""
        _, starts, ends, nodes, _ = self.whole
        if nodes is None:
            return [""] * len(self.tokens)
        firsts, words = nodes["word"], {}
        shown = firsts[self.start : self.start + len(self.tokens)].tolist()
        for first in set(shown):
            stop = first + 1
            while stop < len(firsts) and firsts[stop] == first:
                stop += 1
            words[first] = self.text[starts[first] : ends[first:stop].max()].strip()
        return [words[first] for first in shown]


def _template(tokenizer: PreTrainedTokenizerBase, paired: bool) -> Template:
    sample = tokenizer("a", "b" if paired else None)
    tokens, owners = plain_tokens(np.array(sample["input_ids"])), np.array(sample.sequence_ids())
    if not paired:
        text = np.flatnonzero(owners == 0)
        return Template(tokens[: text[0]], tokens[:0], tokens[text[-1] + 1 :], (0, 0))
    tokens["type"] = sample.get("token_type_ids", 0)
    question, context = np.flatnonzero(owners == 0), np.flatnonzero(owners == 1)
    before, between = tokens[: question[0]], tokens[question[-1] + 1 : context[0]]
    if not len(before) and not len(between):
        raise IsdgError(
            "this backbone's tokeniser puts no special token before the context, so nothing can "
            "stand for 'no answer'. Choose an encoder such as mBERT, XLM-R or mT5."
        )
    types = int(tokens["type"][question[0]]), int(tokens["type"][context[0]])
    return Template(before, between, tokens[context[-1] + 1 :], types)
