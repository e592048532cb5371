"""The labels of the graph's edges. Trained weights index into them, so their order is fixed."""

from collections.abc import Sequence

import numpy as np

from isdg.config import PAPER_EDGES
from isdg.core.schema import UD_RELATIONS, UPOS

_SYMMETRIC = ("none", "self", "subtoken", *PAPER_EDGES)
RELATIONS = (*_SYMMETRIC, *UD_RELATIONS, *(f"R-{name}" for name in UD_RELATIONS))
"""Every model has a vector for these. Each further type of edge adds two: see `relations_of`."""

NONE, SELF, SUBTOKEN = range(3)
FIRST_UD = len(_SYMMETRIC)

_forward = np.arange(len(UD_RELATIONS)) + FIRST_UD
_further = len(RELATIONS) + (np.arange(256 - len(RELATIONS)) ^ 1)
REVERSE = np.concatenate([np.arange(FIRST_UD), _forward + len(UD_RELATIONS), _forward, _further])
"""REVERSE[r] is the label of the edge that runs against one labelled r."""

NO_TAG = len(UPOS)
"""The part of speech of a special token."""


def relations_of(edges: Sequence[str]) -> tuple[str, ...]:
    """List the edge labels of a model with these `encoder.edges`."""
    further = [name for name in edges if name not in PAPER_EDGES]
    return (*RELATIONS, *(label for name in further for label in (name, f"R-{name}")))
