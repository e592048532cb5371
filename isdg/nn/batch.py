"""What the network reads. A node is a position in the flattened (windows x tokens) grid."""

from typing import NamedTuple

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
    answers:          (windows, 2) the gold first and last position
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
