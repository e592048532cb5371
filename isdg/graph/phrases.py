"""Where the phrases of a tree begin and end. A phrase is a word with all that depends on it."""

import numpy as np

from isdg.graph.nodes import Ints
from isdg.graph.relations import NONE


def phrase_edges(words: Ints, parents: Ints, relations: Ints) -> Ints:
    """The relation of the longest phrase that begins at each subtoken, and of that which ends.

    words:     (subtokens,) the first subtoken of each one's own word
    parents:   (subtokens,) that of its head, or -1
    relations: (subtokens,) to the head
    returns:   (subtokens, 2), `none` where no phrase does
    """
    members = np.arange(len(words))
    first, last = members.copy(), members.copy()
    heads = words
    while len(members):
        np.minimum.at(first, heads, members)
        np.maximum.at(last, heads, members)
        members, heads = members[parents[heads] >= 0], parents[heads][parents[heads] >= 0]
    phrases = np.unique(words)
    phrases = phrases[np.argsort((first - last)[phrases], kind="stable")]
    edges = np.full((len(words), 2), NONE)
    for side, ends in enumerate((first, last)):
        places, longest = np.unique(ends[phrases], return_index=True)
        edges[places, side] = relations[phrases[longest]]
    return edges
