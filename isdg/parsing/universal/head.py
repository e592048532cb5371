"""The parser's trained head finds boundaries in characters, and then tags and arcs in words."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu
from torch.nn.utils.rnn import pack_sequence, pad_sequence

from isdg.core.schema import UD_RELATIONS, UPOS
from isdg.parsing.universal.characters import CATEGORIES, HASHES, PLACES

WIDTH = 256
_CHARACTER_WIDTH = 64
_ARC_WIDTH = 128
_LSTM_LAYERS = 2
_DISTANCES = (1, 2, 3, 4, 5, 7, 10, 16)
_BUCKETS = 2 * len(_DISTANCES) + 1


class Words(NamedTuple):
    """The words of some passages, end to end."""

    first: Tensor  # (words,) the row of each word's first character
    last: Tensor  # (words,) the row of its last character
    sentences: list[int]  # how many words each sentence has
    passages: list[int]  # how many words each passage has


class Reading(NamedTuple):
    subtokens: Tensor  # (subtokens, WIDTH)
    characters: Tensor  # (characters, character width)
    holders: Tensor  # (characters,) the subtoken that holds each character


class Head(nn.Module):
    """A sentence's root is the word that takes itself as its head."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, layers: int, encoder_width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(layers, encoder_width))
        self.register_buffer("deviation", torch.ones(layers, encoder_width))
        self.mix = nn.Parameter(torch.full((layers, encoder_width), 1 / layers))
        self.projection = nn.Linear(encoder_width, WIDTH)
        self.dropout = nn.Dropout(dropout)

        small = _CHARACTER_WIDTH
        self.features = nn.EmbeddingBag(HASHES + len(CATEGORIES) + PLACES, small, mode="sum")
        nn.init.zeros_(self.features.weight)  # so that a character never trained on says nothing
        self.to_characters = nn.Linear(WIDTH, small)
        self.convolutions = nn.ModuleList(nn.Linear(3 * small, small) for _ in range(2))
        self.boundary = nn.Linear(small, 3)

        self.to_words = nn.Linear(2 * WIDTH + 2 * small + 2, WIDTH)
        self.lstms = nn.ModuleList(
            nn.LSTM(WIDTH, WIDTH // 2, bidirectional=True) for _ in range(_LSTM_LAYERS)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(_LSTM_LAYERS + 1))
        self.upos = nn.Linear(WIDTH, len(UPOS))

        self.arc_ends = nn.Linear(WIDTH, 2 * _ARC_WIDTH)
        self.biaffine = nn.Linear(_ARC_WIDTH, _ARC_WIDTH)
        self.arc_distance = nn.Linear(_ARC_WIDTH, _BUCKETS)
        self.relation_ends = nn.Linear(WIDTH, 2 * _ARC_WIDTH)
        self.relation_distance = nn.Embedding(_BUCKETS, _ARC_WIDTH)
        nn.init.zeros_(self.relation_distance.weight)
        self.relation = nn.Linear(2 * _ARC_WIDTH, len(UD_RELATIONS))

    def read(
        self, states: Tensor, holders: Tensor, features: Tensor, follows: Tensor | None = None
    ) -> Reading:
        """Compute the states of subtokens and characters from the encoder's states.

        states:   (subtokens, layers, encoder width)
        holders:  (characters,) the subtoken that holds each character
        features: (characters, 4) as in `Characters`
        follows:  (characters,) 0 where a text begins, else 1. None means a single text
        """
        weights = self.mix / self.deviation
        # Elementwise arithmetic rounds alike in any batch, so float32 will do for the largest step.
        mixed = sum(map(torch.mul, states.unbind(1), weights.float()))
        subtokens = self.projection(self.dropout(mixed - (self.mean * weights).sum(0)))
        offsets = features.new_tensor([0, 0, HASHES, HASHES + len(CATEGORIES)])
        characters = self.to_characters(gelu(subtokens)).index_select(0, holders)
        characters = characters + self.features(features + offsets)
        for convolution in self.convolutions:
            padded = nn.functional.pad(characters, (0, 0, 1, 1))
            before, after = padded[:-2], padded[2:]
            if follows is not None:
                before, after = before * follows[:, None], after * follows.roll(-1)[:, None]
            characters = characters + gelu(convolution(torch.cat([before, characters, after], 1)))
        return Reading(subtokens, characters, holders)

    def words(self, reading: Reading, words: Words) -> Tensor:
        """Return each word's state in its context: (words, WIDTH)."""
        rows = torch.stack([words.first, words.last], dim=1).flatten()
        places = _places(words.sentences).to(rows.device)
        parts = [
            reading.subtokens.index_select(0, reading.holders[rows]).view(len(places), -1),
            reading.characters.index_select(0, rows).view(len(places), -1),
            4.0 * torch.stack([places == 0, places.roll(-1) == 0], dim=1),
        ]
        states = self.to_words(self.dropout(torch.cat(parts, dim=1)))
        in_context = self._padded_lstms if self.training else self._packed_lstms
        return self.norms[-1](in_context(states, words.passages))

    def _padded_lstms(self, states: Tensor, passages: list[int]) -> Tensor:
        """Padding trains several times as fast as packing, but the backward LSTMs then read it."""
        states = pad_sequence(list(states.split(passages)))
        for norm, lstm in zip(self.norms, self.lstms, strict=False):
            states = states + self.dropout(lstm(norm(states))[0])
        return _unpadded(states.transpose(0, 1), passages)

    def _packed_lstms(self, states: Tensor, passages: list[int]) -> Tensor:
        rows = sorted(torch.arange(len(states)).split(passages), key=len, reverse=True)
        packed = pack_sequence([*rows])
        order = packed.data.to(states.device)
        states = states[order]
        for norm, lstm in zip(self.norms, self.lstms, strict=False):
            states = states + lstm(packed._replace(data=norm(states)))[0].data
        return states[order.argsort()]

    def arcs(self, states: Tensor, sentences: list[int]) -> Tensor:
        """Score each word's possible heads within its sentence.

        states:  (words, WIDTH)
        returns: (words, longest sentence)
        """
        dependents, heads = gelu(self.arc_ends(states)).chunk(2, dim=1)
        lengths = torch.tensor(sentences).repeat_interleave(torch.tensor(sentences))
        places, lengths = torch.stack([_places(sentences), lengths])[..., None].to(states.device)
        candidates = torch.arange(max(sentences), device=states.device)
        distances = candidates - places
        rows = torch.arange(len(states), device=states.device)[:, None] + distances
        # Scoring every pair of words takes less memory than padding each sentence to the longest.
        scores = (self.biaffine(dependents) @ heads.T).gather(1, rows.clamp(max=len(states) - 1))
        by_distance = self.arc_distance(dependents).gather(1, _bucket(distances))
        scores = scores * _ARC_WIDTH**-0.5 + by_distance
        return scores.masked_fill(candidates >= lengths, -torch.inf)

    def relations(self, states: Tensor, heads: Tensor, sentences: list[int]) -> Tensor:
        """Score the relations. heads: (words,) from 0 in a sentence. returns: (words, relations)"""
        distances = heads - _places(sentences).to(heads.device)
        own, other = self.relation_ends(states).chunk(2, dim=1)
        other = other.index_select(0, torch.arange(len(heads), device=heads.device) + distances)
        summed = gelu(own + other + self.relation_distance(_bucket(distances)))
        return self.relation(torch.cat([summed, own * other], dim=1))


def _places(sentences: list[int]) -> Tensor:
    """Number each sentence's words from 0. This stays on the CPU, so that no GPU is waited for."""
    return torch.cat([torch.arange(length) for length in sentences])


def _unpadded(padded: Tensor, lengths: list[int]) -> Tensor:
    longest = padded.shape[1]
    rows = (torch.arange(longest) < torch.tensor(lengths)[:, None]).flatten().nonzero()[:, 0]
    return padded.flatten(0, 1).index_select(0, rows.to(padded.device))


def _bucket(distances: Tensor) -> Tensor:
    sizes = torch.bucketize(distances.abs(), distances.new_tensor(_DISTANCES), right=True)
    return len(_DISTANCES) + sizes * distances.sign()
