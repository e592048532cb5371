"""A short cut in Stanza's tree decoding, which gives the same trees.

To allow one root only, Stanza penalises every root arc so heavily that its spanning-tree search
must contract the whole sentence, cycle by cycle, in Python. Yet if the best tree without that
penalty has a single root, as it nearly always does, it is already the answer.

Stanza has no hook for its decoder. So our own pipeline gets copies of the two functions that call
it, which look up the short cut under its name; Stanza's modules and classes are not touched.
"""

from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray


def use_quick_decoder(pipeline: Any) -> None:
    """A parser of another kind, or a release that has moved the decoder, just runs as it is."""
    trainer = getattr(pipeline.processors.get("depparse"), "trainer", None)
    model: Any = getattr(trainer, "model", None)
    if isinstance(decode := getattr(model, "decode_graph_predictions", None), FunctionType):
        model.decode_graph_predictions = _with_quick_decoder(decode)


def _with_quick_decoder(function: FunctionType) -> FunctionType:
    names = function.__globals__ | {"chuliu_edmonds_one_root": best_tree}
    repair = names.get("resolve_head_constraint_violations")
    if isinstance(repair, FunctionType) and repair is not function:
        names[repair.__name__] = _with_quick_decoder(repair)
    copy = FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def best_tree(scores: NDArray[Any]) -> NDArray[Any]:
    """scores: (words + 1, words + 1), dependents by heads, with the root at 0"""
    from stanza.models.common.chuliu_edmonds import chuliu_edmonds, chuliu_edmonds_one_root

    heads = np.where(np.eye(len(scores)), -np.inf, scores).argmax(1)
    heads[0] = 0
    if _has_cycle(heads):
        heads = chuliu_edmonds(scores.astype(np.float64))
    return heads if np.count_nonzero(heads[1:] == 0) == 1 else chuliu_edmonds_one_root(scores)


def _has_cycle(heads: NDArray[np.intp]) -> bool:
    """Each round doubles how far up every word looks. In a tree they all end at the root."""
    for _ in range(len(heads).bit_length()):
        heads = heads[heads]
    return bool(heads.any())
