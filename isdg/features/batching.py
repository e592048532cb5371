"""Padding windows into a batch of tensors."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from isdg.config import EncoderConfig
from isdg.features.early import early_flags
from isdg.features.windows import TOKEN, Window
from isdg.graph import paths
from isdg.graph.edges import edges_of
from isdg.graph.nodes import Ints, Records
from isdg.graph.relations import NO_TAG
from isdg.nn.batch import Batch, Edges, Paths, WordBatch

Collate = Callable[[Sequence[Window], Ints | None], Batch | WordBatch]


class Collator:
    """Pads windows to the longest of them, and adds the parts of the graph that a model reads."""

    def __init__(self, encoder: EncoderConfig, padding_id: int) -> None:
        self.encoder = encoder
        self.padding_id = padding_id

    def __call__(self, windows: Sequence[Window], questions: Ints | None = None) -> Batch:
        """questions: (windows,) under shared normalisation, a number for each one's question"""
        lengths = np.array([len(window.tokens) for window in windows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        tokens = np.zeros(mask.shape, TOKEN)
        tokens["id"], tokens["upos"] = self.padding_id, NO_TAG
        tokens["parent"] = tokens["sentence"] = -1
        for row, window in zip(tokens, windows, strict=True):
            row[: len(window.tokens)] = window.tokens
        outgoing, incoming = self._paths(tokens) if self.encoder.global_paths else (None, None)
        answers, groups = targets(windows, questions)
        return Batch(
            ids=_tensor(tokens["id"]),
            types=_tensor(tokens["type"]),
            mask=torch.from_numpy(mask),
            upos=_tensor(tokens["upos"]),
            sentences=_tensor(tokens["sentence"]),
            answers=answers,
            edges=_edges(windows, mask.shape[1]) if self.encoder.local_layers else None,
            outgoing=outgoing,
            incoming=incoming,
            groups=groups,
            entities=_tensor(tokens["entity"]) if self.encoder.entities else None,
            syntax_features=_flags(windows) if self.encoder.early else None,
        )

    def _paths(self, tokens: Records) -> tuple[Paths, Paths]:
        """tokens: (windows, tokens) of TOKEN"""
        offsets = np.arange(0, tokens.size, tokens.shape[1])[:, None]
        parents = np.where(tokens["parent"] < 0, -1, tokens["parent"] + offsets).ravel()
        outgoing = paths.root_paths(parents, tokens["relation"].ravel(), self.encoder.path_length)
        return _schedule(outgoing), _schedule(paths.reverse(outgoing))


def targets(windows: Sequence[Window], questions: Ints | None) -> tuple[Tensor, Tensor | None]:
    """Return a batch's `answers` and `groups`.

    With one softmax per window, a window without an answer is labelled with its no-answer position.

    questions: (windows,) or None
    """
    sides = [
        np.flatnonzero(window.tokens["gold"][:, side]) for window in windows for side in (0, 1)
    ]
    answers = np.full((len(sides), max(1, *map(len, sides))), -1)
    if questions is None:
        answers[:, 0] = np.repeat([window.null for window in windows], 2)
    for row, positions in zip(answers, sides, strict=True):
        row[: len(positions)] = positions
    groups = None if questions is None else np.unique(questions)[:, None] == questions
    return (
        _tensor(answers).view(len(windows), 2, -1).mT.contiguous(),
        None if groups is None else torch.from_numpy(groups),
    )


def evaluation_batches(
    lengths: Ints, size: int, *, rank: int = 0, processes: int = 1
) -> list[list[int]]:
    """One process's share of the batches, longest first.

    The batches themselves do not depend on the number of processes, so neither do the logits.
    Some are repeated to give every process as many.

    lengths: (windows,)
    """
    order = np.argsort(-lengths, kind="stable")
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    total = len(batches) + -len(batches) % processes
    return [batches[i % len(batches)].tolist() for i in range(rank, total, processes)]


def _edges(windows: Sequence[Window], width: int) -> Edges:
    edges = [edges_of(window.links, len(window.tokens)) for window in windows]
    for row, part in enumerate(edges):
        part[:2] += row * width
    return Edges(*torch.from_numpy(np.concatenate(edges, axis=1)))


def _flags(windows: Sequence[Window]) -> Tensor:
    return pad_sequence([torch.from_numpy(early_flags(one)) for one in windows], batch_first=True)


def _schedule(sequences: Ints) -> Paths:
    trie = paths.trie(sequences)
    return Paths(_tensor(trie.symbols), _tensor(trie.parents), trie.sizes, _tensor(trie.last))


def _tensor(values: Ints) -> Tensor:
    return torch.from_numpy(values.astype(np.int64))
