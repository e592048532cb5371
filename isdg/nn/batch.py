"""What the network reads. A node is a position in the flattened (windows x tokens) grid."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor


class Edges(NamedTuple):
    """The directed edges of all windows, each pair of nodes at most once. All (edges,)."""

    sources: Tensor
    targets: Tensor
    relations: Tensor


class Paths(NamedTuple):
    """One root path per node, as a trie that is read level by level.

    symbols: (states,) a node, or the number of nodes plus a relation
    parents: (states,) the state before, counted within the previous level
    sizes:   the number of states in each level
    last:    (nodes,) the state in which each node's path ends
    """

    symbols: Tensor
    parents: Tensor
    sizes: tuple[int, ...]
    last: Tensor


class Batch(NamedTuple):
    """Padded windows. The parts of the graph that a model does not read are None.

    ids, types, upos: (windows, tokens)
    mask:             (windows, tokens), true for real tokens
    sentences:        (windows, tokens), -1 outside any sentence
    answers:          (windows, golds, 2) the gold first and last positions, padded with -1
    groups:           (groups, windows) the windows that share a softmax, if any do
    entities:         (windows, tokens)
    syntax_features:  (windows, tokens, flags) what early syntax tells the backbone
    """

    ids: Tensor
    types: Tensor
    mask: Tensor
    upos: Tensor
    sentences: Tensor
    answers: Tensor
    edges: Edges | None
    outgoing: Paths | None
    incoming: Paths | None
    groups: Tensor | None = None
    entities: Tensor | None = None
    syntax_features: Tensor | None = None

    @classmethod
    def of_tokens(cls, encoded: Mapping[str, Tensor]) -> "Batch":
        """A batch without syntax or labels. encoded: a tokeniser's (windows, tokens) tensors"""
        ids = encoded["input_ids"]
        zeros = torch.zeros_like(ids)
        types, mask = encoded.get("token_type_ids", zeros), encoded.get("attention_mask", zeros + 1)
        return cls(ids, types, mask.bool(), zeros, zeros, zeros, None, None, None)

    def to(self, device: torch.device | str) -> Self:
        return _moved(self, device)


class Words(NamedTuple):
    """Padded texts of whole words.

    vectors:   (windows, words, vector width), zero for a word without one
    kinds:     (windows, words) 0 for a word with a vector; else unknown, or which marker
    spellings: (windows, words) rows of the batch's `characters`
    mask:      (windows, words), true for real words
    """

    vectors: Tensor
    kinds: Tensor
    spellings: Tensor
    mask: Tensor


class WordBatch(NamedTuple):
    """What DocumentQA reads. `answers` and `groups` are as in `Batch`.

    characters: (distinct words, word length)
    """

    context: Words
    question: Words
    characters: Tensor
    answers: Tensor
    groups: Tensor | None

    def to(self, device: torch.device | str) -> Self:
        return _moved(self, device)


def _moved(value: Any, device: torch.device | str) -> Any:
    if isinstance(value, Tensor):
        return value.to(device, non_blocking=value.is_cpu and value.is_pinned())
    if hasattr(value, "_make"):
        return value._make(_moved(part, device) for part in value)
    return value
