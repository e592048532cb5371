"""What early syntax tells the backbone of each subtoken. Trained weights fix the flags' order."""

import numpy as np
from numpy.typing import NDArray

from isdg.features.windows import Window
from isdg.graph.edges import edges_of
from isdg.graph.relations import FIRST_UD, NO_TAG, RELATIONS


def early_flags(window: Window) -> NDArray[np.bool_]:
    """Its two kinds of match, its part of speech, and the relations that lead to a matching word.

    returns: (tokens, flags)
    """
    tokens = window.tokens
    sources, targets, relations = edges_of(window.links, len(tokens))
    to_match = tokens["match"][targets, 1] & (relations < len(RELATIONS))
    neighbours = np.zeros((len(tokens), len(RELATIONS)), bool)
    neighbours[sources[to_match], relations[to_match]] = True
    tags = tokens["upos"][:, None] == np.arange(NO_TAG)
    return np.concatenate([tokens["match"], tags, neighbours[:, FIRST_UD:]], axis=1)
