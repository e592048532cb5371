"""A short cut in Stanza's tree decoding, which gives the same trees.

To allow one root only, Stanza penalises every root arc so heavily that its spanning-tree search
must contract the whole sentence, cycle by cycle, in Python. Yet if the best tree without that
penalty has a single root, as it nearly always does, it is already the answer.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Decoder = Callable[[NDArray[Any]], NDArray[Any]]

_NAME = "chuliu_edmonds_one_root"
_CALLERS = ("stanza.models.depparse.model", "stanza.models.depparse.head_constraints")


@contextmanager
def quick_decoding() -> Iterator[None]:
    """Stanza has no hook for its decoder. A release that has moved it just runs as it is."""
    from stanza.models.common.chuliu_edmonds import chuliu_edmonds

    modules = [sys.modules.get(name) for name in _CALLERS]
    originals = {module: getattr(module, _NAME) for module in modules if hasattr(module, _NAME)}
    for module, original in originals.items():
        setattr(module, _NAME, partial(_decode, chuliu_edmonds, original))
    try:
        yield
    finally:
        for module, original in originals.items():
            setattr(module, _NAME, original)


def _decode(any_roots: Decoder, one_root: Decoder, scores: NDArray[Any]) -> NDArray[Any]:
    """scores: (words + 1, words + 1), dependents by heads, with the root at 0"""
    heads = any_roots(scores.astype(np.float64))
    return heads if np.count_nonzero(heads[1:] == 0) == 1 else one_root(scores)
