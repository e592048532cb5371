"""A user's own parser, type of edge and encoder."""

import numpy as np
from torch import nn

from isdg.graph.edge_types import EdgeType
from isdg.parsing import Parser, parse_from_words


class Chain(Parser):
    """Each word hangs on the one before."""

    def identity(self, lang):
        return "chain"

    def parse(self, texts, lang):
        return [parse_from_words(text, [list(_chained(text))]) for text in texts]


def _chained(text):
    for head, form in enumerate(text.split()):
        yield form, "X", head, "dep" if head else "root"


class SameWord(EdgeType):
    name = "same-word"

    def pairs(self, question, context):
        asked, found = np.nonzero(question.words[:, None] == context.words)
        return question.positions[asked], context.positions[found]


class Neighbours(nn.Module):
    """A user's own encoder: each subtoken gets the sum of its neighbours in the graph."""

    def __init__(self, width: int = 16):
        super().__init__()
        self.width, self.mix, self.spare = width, nn.Linear(16, width), nn.Linear(1, 1)

    def forward(self, hidden, batch):
        nodes, edges = hidden.flatten(0, 1), batch.edges
        return self.mix(nodes.index_add(0, edges.sources, nodes[edges.targets]).view_as(hidden))
