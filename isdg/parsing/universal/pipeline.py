"""Run the encoder and the head, and decode their scores into words, sentences and trees."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load
from torch import Tensor

from isdg.core.batches import sized_batches
from isdg.core.devices import usable_device
from isdg.core.schema import UD_RELATIONS, UPOS, Parse
from isdg.core.words.sentences import paragraphs
from isdg.parsing.trees import RELATION_INDEX, Token, Word, best_tree, bounded, build_parse, joined
from isdg.parsing.universal.characters import (
    BEGINS_SENTENCE,
    CONTINUES,
    Characters,
    find_characters,
)
from isdg.parsing.universal.encoder import Encoder
from isdg.parsing.universal.folder import WEIGHTS, HeadConfig, damaged
from isdg.parsing.universal.head import Head, Reading, Words

# The head reads whole sentences together until it has this many words, much as in training.
_PASSAGE_WORDS = 100
_BATCH_SUBTOKENS = 2048
_BATCH_WORDS = 2048


class _Paragraph(NamedTuple):
    text: str
    characters: Characters
    states: Tensor  # (subtokens, layers, width)


def load_weights(head: Head, folder: Path) -> None:
    try:
        weights = load((folder / WEIGHTS).read_bytes())
        head.load_state_dict(weights)
        if not all(weight.isfinite().all() for weight in weights.values()):
            raise ValueError("some weights are not numbers")
    except (SafetensorError, RuntimeError, ValueError) as error:
        raise damaged(folder / WEIGHTS, error) from error


class Pipeline:
    """Parses texts in batches, so that a GPU is seldom waited for.

    Rounding depends on a batch's shape. The head runs in float64, where rounding is far too small
    to decide a word or an arc, so a text's parse does not depend on the rest of its batch.
    """

    def __init__(self, encoder: Encoder, head: Head) -> None:
        dtype = torch.float32 if encoder.device.type == "mps" else torch.float64  # MPS lacks it
        self.encoder, self.head = encoder, head.to(encoder.device, dtype).eval()

    @classmethod
    def load(cls, folder: Path, device: str | None) -> "Pipeline":
        config = HeadConfig.read(folder)
        encoder = Encoder(config.encoder, config.layers, usable_device(device))
        head = Head(len(config.layers), encoder.width)
        load_weights(head, folder)
        return cls(encoder, head)

    def __call__(self, texts: Sequence[str]) -> list[Parse]:
        found = [list(paragraphs(text)) for text in texts]
        parts = [part for own in found for _, part in own]
        subtokens = list(map(self.encoder.tokenize, parts))
        with torch.inference_mode(), torch.autocast(self.encoder.device.type, enabled=False):
            characters = map(find_characters, parts, (own.starts for own in subtokens))
            encoded = map(_Paragraph, parts, characters, self.encoder.states(subtokens))
            batches = sized_batches(encoded, lambda one: len(one.states), _BATCH_SUBTOKENS)
            parses = chain.from_iterable(map(self._parses, batches))
            return [joined((start, next(parses)) for start, _ in own) for own in found]

    def _parses(self, batch: list[_Paragraph]) -> Iterator[Parse]:
        reading = self._read(batch)
        chances = self.head.boundary(reading.characters).softmax(1).cpu().numpy()
        offsets = list(accumulate((len(one.characters.starts) for one in batch), initial=0))
        cuts = [
            _boundaries(one.text, one.characters, chances[start:end])
            for one, (start, end) in zip(batch, pairwise(offsets), strict=True)
        ]
        firsts = [own + start for (own, _), start in zip(cuts, offsets, strict=False)]
        words = self._words(reading, np.concatenate(firsts), [lengths for _, lengths in cuts])
        for (text, characters, _), (own, lengths) in zip(batch, cuts, strict=True):
            starts, ends = characters.starts[own], characters.ends[np.append(own[1:], 0) - 1]
            ranges = zip(starts.tolist(), ends.tolist(), strict=True)
            tokens = (Token(start, end, [next(words)]) for start, end in ranges)
            yield build_parse(text, [list(islice(tokens, length)) for length in lengths])

    def _read(self, batch: list[_Paragraph]) -> Reading:
        columns, offset = [], 0
        for _, characters, states in batch:
            follows = np.arange(len(characters.starts)) > 0
            holders = characters.subtokens + offset
            columns.append(np.column_stack([holders, characters.features, follows]))
            offset += len(states)
        given = torch.from_numpy(np.concatenate(columns)).to(self.encoder.device)
        states = torch.cat([one.states for one in batch])
        return self.head.read(states, given[:, 0], given[:, 1:-1], given[:, -1])

    def _words(
        self, reading: Reading, first: NDArray[np.int64], sentences: list[list[int]]
    ) -> Iterator[Word]:
        """first: (words,) each word's first character. sentences: their lengths, by paragraph"""
        last = np.append(first[1:], len(reading.characters)) - 1
        rows = torch.from_numpy(np.stack([first, last])).to(self.encoder.device)
        passages = (one for own in sentences for one in sized_batches(own, int, _PASSAGE_WORDS))
        done = 0
        for batch in sized_batches(passages, sum, _BATCH_WORDS):
            lengths = list(chain.from_iterable(batch))
            own = rows[:, done : (done := done + sum(lengths))]
            yield from self._labelled(reading, Words(own[0], own[1], lengths, [*map(sum, batch)]))

    def _labelled(self, reading: Reading, words: Words) -> Iterator[Word]:
        states = self.head.words(reading, words)
        arcs = self.head.arcs(states, words.sentences).log_softmax(1).cpu().split(words.sentences)
        trees = [_tree(scores[:, : len(scores)].numpy()) for scores in arcs]
        heads = np.concatenate(trees)
        rows = np.concatenate([np.where(tree, tree - 1, np.arange(len(tree))) for tree in trees])
        scores = self.head.relations(states, words.first.new_tensor(rows), words.sentences)
        scores[:, RELATION_INDEX["root"]] = -torch.inf
        tags, relations = torch.stack([self.head.upos(states).argmax(1), scores.argmax(1)]).tolist()
        for tag, head, relation in zip(tags, heads.tolist(), relations, strict=True):
            yield Word("", UPOS[tag], head, UD_RELATIONS[relation] if head else "root")


def _boundaries(
    text: str, characters: Characters, chances: NDArray[np.floating]
) -> tuple[NDArray[np.int64], list[int]]:
    """Return each word's first character and each sentence's length. chances: (characters, 3)"""
    begins = chances[:, CONTINUES] < 0.5
    begins[0] = True
    # A word may hold single spaces, as in Vietnamese, and no other white space.
    starts, ends = characters.starts, characters.ends
    for row in np.flatnonzero(~begins[1:] & (starts[1:] > ends[:-1])):
        begins[row + 1] = text[ends[row] : starts[row + 1]] not in (" ", "\xa0", "\u202f")
    first = np.flatnonzero(begins)
    cuts = sorted({0, *np.flatnonzero(chances[first, BEGINS_SENTENCE] > 0.5).tolist(), len(first)})
    return first, [end - start for cut in pairwise(cuts) for start, end in bounded(*cut)]


def _tree(scores: NDArray[np.floating]) -> NDArray[np.int64]:
    """Return heads from 1, or 0 for the root. scores: (words, words), root arcs on the diagonal"""
    with_root = np.pad(scores, ((1, 0), (1, 0)))
    with_root[1:, 0] = scores.diagonal()
    return best_tree(with_root)[1:]
