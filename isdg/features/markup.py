"""Add tags to a text's subtokens, as a column beside them or as subtokens between them."""

from collections.abc import Mapping, Sequence

import numpy as np

from isdg.core.schema import UPOS
from isdg.features.subtokens import Subtokens
from isdg.features.windows import INSERTED
from isdg.graph.nodes import Ints
from isdg.parsing.tagging import Entity

MARKERS = ("{", "}")
"""These surround an entity. Every tokeniser has them as single subtokens, and prose seldom does."""

# Taggers of different languages agree only on these classes. Most of them tag no numbers.
_CLASSES = {"PER": 0, "PERSON": 0, "PS": 0, "ORG": 1, "OG": 1}
_CLASSES |= dict.fromkeys(["LOC", "GPE", "FAC", "LC"], 2)
_OTHER = 3
_NUMBERS = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME", "DT", "QT", "TI"}

_Insertion = tuple[int, bool, Ints]  # the subtoken it goes with, whether after it, and its ids


def with_entities(text: Subtokens, entities: Sequence[Entity]) -> Subtokens:
    """Tag each subtoken 0 outside entities, 2c + 1 where one of class c begins, 2c + 2 within."""
    column = np.zeros(len(text.ids), np.uint8)
    for entity, first, last in _placed(text, entities):
        if (kind := entity.kind.upper()) not in _NUMBERS:
            column[first : last + 1] = 2 * _CLASSES.get(kind, _OTHER) + 2
            column[first] -= 1
    return text._replace(entities=column)


def with_markers(text: Subtokens, entities: Sequence[Entity], ids: Mapping[str, Ints]) -> Subtokens:
    """Put MARKERS around each entity. `ids` holds the subtokens of each marker."""
    opening, closing = (ids[marker] for marker in MARKERS)
    insertions: list[_Insertion] = []
    for _, first, last in _placed(text, entities):
        insertions += [(first, False, opening), (last, True, closing)]
    return _inserted(text, insertions)


def with_pos_tags(text: Subtokens, ids: Mapping[str, Ints]) -> Subtokens:
    """Put each word's UPOS tag after it. `ids` holds the subtokens of each tag."""
    if text.nodes is None:
        return text
    lasts = np.flatnonzero(np.diff(text.nodes["word"], append=-1))
    tags = zip(lasts.tolist(), text.nodes["upos"][lasts].tolist(), strict=True)
    return _inserted(text, [(at, True, ids[UPOS[tag]]) for at, tag in tags if tag < len(UPOS)])


def _placed(text: Subtokens, entities: Sequence[Entity]) -> list[tuple[Entity, int, int]]:
    """List each entity that has subtokens, with its first and its last subtoken."""
    owning = np.flatnonzero(text.starts < text.ends)
    firsts = text.ends[owning].searchsorted([one.start for one in entities], side="right")
    stops = text.starts[owning].searchsorted([one.end for one in entities])
    return [
        (entity, int(owning[first]), int(owning[stop - 1]))
        for entity, first, stop in zip(entities, firsts, stops, strict=True)
        if first < stop
    ]


def _inserted(text: Subtokens, insertions: Sequence[_Insertion]) -> Subtokens:
    """In the graph an inserted subtoken is one more piece of the word that it goes with."""
    if not insertions:
        return text
    owners, after, pieces = zip(*sorted(insertions, key=lambda one: one[:2]), strict=True)
    sizes = [len(ids) for ids in pieces]
    places = np.repeat(np.add(owners, after), sizes)
    originals = np.arange(len(text.ids))
    origins = np.insert(originals, places, np.repeat(owners, sizes))
    nodes = None
    if text.nodes is not None:
        nodes, moved = text.nodes[origins], np.append(origins.searchsorted(originals), -1)
        nodes["word"], nodes["head"] = moved[nodes["word"]], moved[nodes["head"]]
    return Subtokens(
        np.insert(text.ids, places, np.concatenate(pieces)),
        np.insert(text.starts, places, INSERTED),
        np.insert(text.ends, places, INSERTED),
        nodes,
        None if text.entities is None else np.insert(text.entities, places, 0),
    )
