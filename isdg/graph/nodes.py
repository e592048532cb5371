"""Turn a parse over words into a forest over subtokens, or scramble its trees as a control."""

import zlib
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isdg.core.schema import UD_RELATIONS, Parse
from isdg.graph.relations import FIRST_UD, NO_TAG, NONE

Ints = NDArray[np.integer[Any]]
Records = NDArray[np.void]

_ROOT = UD_RELATIONS.index("root")

NODE = np.dtype(
    [
        ("word", "<i4"),  # the first subtoken of the node's own word
        ("head", "<i4"),  # the first subtoken of its head, or -1 at a root
        ("sentence", "<i4"),  # -1 outside any sentence
        ("relation", "u1"),  # to the head
        ("upos", "u1"),
    ]
)


def loose_nodes(count: int) -> Records:
    """Make nodes that belong to no tree."""
    nodes = np.empty(count, NODE)
    nodes[:] = (0, -1, -1, NONE, NO_TAG)
    nodes["word"] = np.arange(count)
    return nodes


def tree_nodes(parse: Parse, words: Ints) -> Records:
    """Make a node per subtoken. The dependents of a word without subtokens attach to its head.

    words:   (subtokens,) the row in `parse` of each subtoken's word
    returns: (subtokens,) of NODE
    """
    present, positions = np.unique(words, return_index=True)
    first = np.full(len(parse.heads) + 1, -1)  # the extra row answers for head -1
    first[present] = positions
    heads = parse.heads[words]
    while (lost := (heads >= 0) & (first[heads] < 0)).any():
        heads[lost] = parse.heads[heads[lost]]

    nodes = np.empty(len(words), NODE)
    nodes["word"] = first[words]
    nodes["head"] = first[heads]
    nodes["sentence"] = parse.sentences[words]
    nodes["relation"] = parse.relations[words] + FIRST_UD
    nodes["upos"] = parse.upos[words]
    return nodes


def words_by_overlap(parse: Parse, starts: Ints, ends: Ints) -> Ints:
    """Find for each character range the word that it overlaps most, or else the next word.

    starts, ends: (subtokens,)
    returns:      (subtokens,) rows of `parse`
    """
    words = np.searchsorted(np.maximum.accumulate(parse.ends), starts, side="right")
    stops = np.searchsorted(parse.starts, ends)
    for i in np.flatnonzero(stops > words + 1):
        rows = slice(words[i], stops[i])
        overlap = np.minimum(parse.ends[rows], ends[i]) - np.maximum(parse.starts[rows], starts[i])
        words[i] += overlap.argmax()
    return np.minimum(words, len(parse.starts) - 1)


def scramble(parse: Parse) -> Parse:
    """Give the same words and tags random trees. The same words always get the same trees.

    In a random order, each word attaches to a random earlier word of its sentence, and the
    sentence's relations are shuffled.
    """
    random = np.random.default_rng(zlib.crc32(" ".join(parse.forms).encode()))
    heads, relations = parse.heads.copy(), parse.relations.copy()
    for words in np.split(np.arange(len(heads)), np.flatnonzero(np.diff(parse.sentences)) + 1):
        if len(words):
            order = random.permutation(words)
            heads[order] = [-1, *order[random.integers(np.arange(1, len(words)))]]
            labels = random.permutation(parse.relations[words])
            relations[order] = labels[np.argsort(labels != _ROOT, kind="stable")]
    return replace(parse, heads=heads, relations=relations)
