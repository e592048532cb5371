"""What the backbone is told of each subtoken: a row of flags."""

import numpy as np
from numpy.typing import NDArray

from isdg.features.windows import Window
from isdg.graph.edges import edges_of
from isdg.graph.relations import FIRST_UD, NO_TAG, RELATIONS


def early_flags(window: Window, *, phrases: bool) -> NDArray[np.bool_]:
    """returns: (tokens, flags)"""
    tokens = window.tokens
    sources, targets, relations = edges_of(window.links, len(tokens))
    to_match = tokens["match"][targets, 1] & (relations < len(RELATIONS))
    neighbours = np.zeros((len(tokens), len(RELATIONS)), bool)
    neighbours[sources[to_match], relations[to_match]] = True
    parts = [
        tokens["match"],
        tokens["upos"][:, None] == np.arange(NO_TAG),
        neighbours[:, FIRST_UD:],
    ]
    if phrases:
        labels = np.arange(FIRST_UD, (FIRST_UD + len(RELATIONS)) // 2)
        parts += [one[:, None] == labels for one in (tokens["relation"], *tokens["phrase"].T)]
    return np.concatenate(parts, axis=1)
