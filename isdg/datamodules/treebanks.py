"""Treebanks as batches for the universal parser's head. The encoder's states are computed once."""

import random
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from isdg.core.batches import sized_batches
from isdg.core.digests import digest
from isdg.core.files import atomic, cache_folder
from isdg.core.progress import progress
from isdg.parsing.trees import build_parse
from isdg.parsing.universal.characters import BEGINS_SENTENCE, BEGINS_WORD, find_characters
from isdg.parsing.universal.encoder import Encoder, Subtokens
from isdg.parsing.universal.head import Words
from isdg.parsing.universal.passages import Passage, as_slices

IGNORED = -100
_BATCH_SUBTOKENS = 700
_ENCODED_AT_ONCE = 20_000


class LabelledPassage(NamedTuple):
    """A passage of a treebank, with the encoder's states and the gold labels.

    states:     (subtokens, layers, width), on disk
    characters: (characters, 6) the subtoken that holds each, its four features and its boundary
    words:      (words, 5) first and last character, UPOS, head within the sentence, and relation
    sentences:  the number of words in each sentence
    """

    states: NDArray[np.float16]
    characters: NDArray[np.int64]
    words: NDArray[np.int64]
    sentences: list[int]


class TreebankBatch(NamedTuple):
    """Passages joined end to end. The last four fields are the labels of characters or words."""

    states: Tensor
    holders: Tensor
    features: Tensor
    words: Words
    boundaries: Tensor
    upos: Tensor
    heads: Tensor
    relations: Tensor


def label_passages(
    name: str, passages: Sequence[Passage], encoder: Encoder, encoder_identity: str
) -> list[LabelledPassage]:
    subtokens = [encoder.tokenize(passage.text) for passage in passages]
    key = digest([encoder_identity, encoder.layers, encoder.int8, [one.ids for one in subtokens]])
    path = cache_folder() / "treebanks" / f"{key[:32]}.npy"
    try:
        states = np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        _write_states(path, name, subtokens, encoder)
        states = np.load(path, mmap_mode="r")
    ends = accumulate(len(one.ids) for one in subtokens)
    return [
        _labelled(passage, own, states[end - len(own.ids) : end])
        for passage, own, end in zip(passages, subtokens, ends, strict=True)
    ]


def _write_states(path: Path, name: str, subtokens: list[Subtokens], encoder: Encoder) -> None:
    total = sum(len(one.ids) for one in subtokens)
    shape = (total, len(encoder.layers), encoder.width)
    bar = progress(f"Encoding {name}", total=total, unit="subtokens")
    with atomic(path) as scratch, scratch.open("wb") as file, bar:
        header = {"descr": "<f2", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for batch in sized_batches(subtokens, lambda one: len(one.ids), _ENCODED_AT_ONCE):
            states = torch.cat(encoder.states(batch)).cpu().numpy()
            file.write(states.data)
            bar.update(len(states))


def _labelled(
    passage: Passage, subtokens: Subtokens, states: NDArray[np.float16]
) -> LabelledPassage:
    text = passage.text
    characters = find_characters(text, subtokens.starts)
    parse = build_parse(text, (as_slices(text, sentence) for sentence in passage.sentences))
    first = np.searchsorted(characters.ends, parse.starts, side="right")
    last = np.searchsorted(characters.starts, parse.ends) - 1
    lengths = np.bincount(parse.sentences)
    openings = lengths.cumsum() - lengths
    heads = np.where(parse.heads < 0, np.arange(len(first)), parse.heads) - openings.repeat(lengths)
    boundaries = np.zeros_like(characters.starts)
    boundaries[first] = BEGINS_WORD
    boundaries[first[openings]] = BEGINS_SENTENCE
    boundaries[0] = IGNORED
    return LabelledPassage(
        states,
        np.column_stack([characters.subtokens, characters.features, boundaries]),
        np.column_stack([first, last, parse.upos, heads, parse.relations]),
        lengths.tolist(),
    )


class TreebankBatches:
    """Batches of passages of similar length, which are regrouped and shuffled in every epoch."""

    def __init__(self, passages: Sequence[LabelledPassage], seed: int) -> None:
        self._passages, self._random = passages, random.Random(seed)
        ordered = sorted(passages, key=lambda one: len(one.words))
        groups = sized_batches(ordered, lambda one: len(one.states), _BATCH_SUBTOKENS)
        self._sizes = list(map(len, groups))

    def __len__(self) -> int:
        return len(self._sizes)

    def __iter__(self) -> Iterator[TreebankBatch]:
        jitter = self._random.uniform
        ordered = sorted(self._passages, key=lambda one: len(one.words) * jitter(0.95, 1.05))
        ends = accumulate(self._sizes)
        groups = [ordered[end - size : end] for size, end in zip(self._sizes, ends, strict=True)]
        self._random.shuffle(groups)
        return map(collate, groups)


def collate(passages: Sequence[LabelledPassage]) -> TreebankBatch:
    characters, words = [], []
    subtokens = rows = 0
    for passage in passages:
        characters.append(passage.characters + np.array([subtokens, 0, 0, 0, 0, 0]))
        words.append(passage.words + np.array([rows, rows, 0, 0, 0]))
        subtokens, rows = subtokens + len(passage.states), rows + len(passage.characters)
    columns = torch.from_numpy(np.concatenate(characters))
    first, last, upos, heads, relations = torch.from_numpy(np.concatenate(words).T.copy())
    sentences = [length for passage in passages for length in passage.sentences]
    return TreebankBatch(
        states=torch.from_numpy(np.concatenate([passage.states for passage in passages])),
        holders=columns[:, 0],
        features=columns[:, 1:5],
        words=Words(first, last, sentences, [len(passage.words) for passage in passages]),
        boundaries=columns[:, 5],
        upos=upos,
        heads=heads,
        relations=relations,
    )
