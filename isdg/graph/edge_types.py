"""The types of edge that join a window's trees. Each type is a small class."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from isdg.config import PAPER_EDGES
from isdg.core.errors import IsdgError
from isdg.graph.edges import join, make_links
from isdg.graph.nodes import Ints, Records
from isdg.graph.relations import RELATIONS, relations_of


@dataclass(frozen=True)
class Nodes:
    """The subtokens of the question, or of the context, in one window.

    positions: (subtokens,) in the window
    upos:      (subtokens,) indices into UPOS
    sentences: (subtokens,) a number for each sentence
    is_root:   (subtokens,) whether the word is the root of its sentence
    words:     (subtokens,) the whole word that each belongs to, as the text spells it
    """

    positions: Ints
    upos: Ints
    sentences: Ints
    is_root: np.ndarray
    spell: Callable[[], list[str]] = field(repr=False)

    @cached_property
    def words(self) -> np.ndarray:
        return np.array(self.spell(), dtype=object)


class EdgeType(ABC):
    """A type of edge. Its `name` labels each edge, and `R-` with the name labels the reverse."""

    name: str

    @abstractmethod
    def pairs(self, question: Nodes, context: Nodes) -> tuple[Ints, Ints]:
        """Return the positions of the sources and of the targets, both (edges,).

        A pair that the trees or an earlier type have joined keeps the edge that it has.
        """

    @property
    def identity(self) -> str:
        """This string keys the cache of features, so it must change whenever `pairs` would."""
        try:
            code = inspect.getsource(type(self))
        except (OSError, TypeError):  # defined at a prompt
            code = repr((self.pairs.__code__.co_code, self.pairs.__code__.co_consts))
        return f"{code}{vars(self)}"


class CrossSentence(EdgeType):
    """Joins the roots of the sentences of one text."""

    name = identity = "cross-sentence"

    def pairs(self, question: Nodes, context: Nodes) -> tuple[Ints, Ints]:
        pairs = []
        for text in (question, context):
            sentences = text.sentences[text.is_root]
            pairs.append(text.positions[text.is_root][np.argwhere(sentences[:, None] < sentences)])
        sources, targets = np.concatenate(pairs).T
        return sources, targets


class CrossType(EdgeType):
    """Joins each root of the question to each root of the context."""

    name = identity = "cross-type"

    def pairs(self, question: Nodes, context: Nodes) -> tuple[Ints, Ints]:
        sources, targets = (text.positions[text.is_root] for text in (question, context))
        return sources.repeat(len(targets)), targets[None].repeat(len(sources), 0).ravel()


BUILT_IN = (CrossSentence(), CrossType())


class EdgeTypes:
    """The types that a model names in `encoder.edges`. `own` holds the user's classes."""

    def __init__(self, names: Sequence[str] = PAPER_EDGES, own: Sequence[EdgeType] = ()) -> None:
        known = {one.name: one for one in (*BUILT_IN, *own)}
        for name in names:
            if name not in known:
                raise IsdgError(
                    f"the model has edges named {name!r}, and their class was not given. Pass it "
                    "as model.edge_types in a config, or as `edge_types` in Python. Built in are "
                    f"{', '.join(one.name for one in BUILT_IN)}."
                )
            if name in RELATIONS and known[name] not in BUILT_IN:
                raise IsdgError(f"{name!r} already labels an edge. Give your type another name.")
        self.relations = relations_of(names)
        self._types = {self.relations.index(name): known[name] for name in names}
        self._may_overlap = not set(names) <= set(PAPER_EDGES)

    @property
    def identity(self) -> list[tuple[str, str]]:
        return [(one.name, one.identity) for one in self._types.values()]

    def added_to(self, trees: Records, question: Nodes, context: Nodes) -> Records:
        """Add each type's links to those of the trees. trees, returns: (links,) of LINK"""
        parts = [trees]
        for label, one in self._types.items():
            sources, targets = one.pairs(question, context)
            if one not in BUILT_IN:
                positions = np.append(question.positions, context.positions)
                _check_pairs(one, sources, targets, positions)
            parts.append(make_links(sources, targets, label))
        return _first_of_each_pair(join(*parts)) if self._may_overlap else join(*parts)


def _check_pairs(kind: EdgeType, sources: Ints, targets: Ints, positions: Ints) -> None:
    """sources, targets: (edges,); positions: (subtokens,) of question and context"""
    alike = np.shape(sources) == np.shape(targets) == (np.size(sources),)
    if not (alike and np.isin([sources, targets], positions).all()):
        raise IsdgError(
            f"{type(kind).__name__}.pairs must return two flat arrays of one length, with values "
            "from `question.positions` and `context.positions`."
        )


def _first_of_each_pair(links: Records) -> Records:
    """Keep the first link between two nodes, and drop loops. links, returns: (links,) of LINK"""
    links = links[links["source"] != links["target"]]
    low, high = np.sort([links["source"], links["target"]], axis=0).astype(np.int64)
    return links[np.sort(np.unique(low << 16 | high, return_index=True)[1])]
