"""The local component (Eq. 3-6 of the ISDG paper), at a cost that follows the edges."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from isdg.config import Mask
from isdg.graph.relations import NONE, RELATIONS, REVERSE
from isdg.nn.batch import Edges
from isdg.nn.block import BlockTail

RELATION_WIDTH = 64


class LocalAttention(nn.Module):
    """Attention whose queries, keys and values each carry the relation between two nodes."""

    reverse: Tensor

    def __init__(self, width: int, heads: int, mask: Mask, dropout: float) -> None:
        super().__init__()
        self.heads, self.soft, self.dropout = heads, mask == "soft", dropout
        self.project = nn.Linear(width, 3 * width)
        self.relations = nn.Embedding(len(RELATIONS), RELATION_WIDTH)
        self.project_relations = nn.Linear(RELATION_WIDTH, 3 * width // heads, bias=False)
        self.register_buffer("reverse", torch.tensor(REVERSE), persistent=False)

    def forward(self, x: Tensor, mask: Tensor, edges: Edges) -> Tensor:
        """x, returns: (windows, tokens, width); mask: (windows, tokens)"""
        nodes = self.project(x).unflatten(-1, (3, self.heads, -1))
        table = self.project_relations(self.relations.weight).unflatten(-1, (3, 1, -1))
        kept = x.new_ones(len(edges.sources), self.heads, dtype=torch.float32)
        kept = F.dropout(kept, self.dropout, self.training)
        # The per-edge copies are large and cheap, so the backward pass makes them again.
        attended: Tensor = checkpoint(
            self._attend,
            nodes,
            table,
            mask,
            kept,
            *edges,
            use_reentrant=False,
            preserve_rng_state=False,
        )
        return attended.to(nodes.dtype).view(x.shape)

    def _attend(
        self,
        nodes: Tensor,
        table: Tensor,
        mask: Tensor,
        kept: Tensor,
        sources: Tensor,
        targets: Tensor,
        relations: Tensor,
    ) -> Tensor:
        """The softmax over a node's edges and, under the soft mask, its unconnected pairs.

        Those all score 0 and have the relation `none`, so together they are one term: the sum of
        the window's values, less those of the node's neighbours.

        nodes:   (windows, tokens, 3, heads, head width) queries, keys and values
        table:   (relations, 3, 1, head width) the same for each relation
        mask:    (windows, tokens)
        kept:    (edges, heads) the factor that dropout gives each weight
        sources, targets, relations: (edges,)
        returns: (windows x tokens, heads, head width), in float32 at least
        """
        exact = torch.promote_types(nodes.dtype, torch.float32)
        query, key, value = nodes.flatten(0, 1).to(exact).unbind(1)
        relation_query, relation_key, relation_value = table.to(exact).unbind(1)

        asking = _gather(query, sources, relation_query, relations)
        asked = _gather(key, targets, relation_key[self.reverse], relations)
        scores = (asking * asked).sum(-1) * query.shape[-1] ** -0.5
        weights, rest = _softmax(scores, sources, self._unconnected(mask, sources).to(exact))
        weights = weights * kept

        if not self.soft:
            messages = _gather(value, targets, relation_value, relations) * weights[..., None]
            return torch.zeros_like(value).index_add_(0, sources, messages)

        value = value + relation_value[NONE]
        windows = value.unflatten(0, mask.shape)
        total = (windows * mask[..., None, None]).sum(1, keepdim=True)
        attended = (rest.unflatten(0, mask.shape)[..., None] * total).flatten(0, 1)
        surplus = weights - rest.index_select(0, sources)
        messages = value.index_select(0, targets) * surplus[..., None]
        labels = (relation_value - relation_value[NONE]).index_select(0, relations)
        return attended.index_add(0, sources, messages.addcmul_(labels, weights[..., None]))

    def _unconnected(self, mask: Tensor, sources: Tensor) -> Tensor:
        """How many pairs without an edge share each node's softmax. Padding gets one, not 0 / 0.

        mask: (windows, tokens); sources: (edges,); returns: (windows x tokens,)
        """
        if not self.soft:
            return ~mask.flatten()
        lengths = mask.sum(1, keepdim=True).expand_as(mask).flatten()
        return lengths.index_add(0, sources, torch.full_like(sources, -1))


class LocalBlock(nn.Module):
    """A Transformer block around local attention, averaged with its input."""

    def __init__(self, width: int, heads: int, mask: Mask, dropout: float) -> None:
        super().__init__()
        self.attention = LocalAttention(width, heads, mask, dropout)
        self.tail = BlockTail(width, dropout)

    def forward(self, x: Tensor, mask: Tensor, edges: Edges) -> Tensor:
        """x, returns: (windows, tokens, width); mask: (windows, tokens)"""
        return (x + self.tail(self.attention(x, mask, edges), x)) / 2


def _gather(nodes: Tensor, ends: Tensor, table: Tensor, relations: Tensor) -> Tensor:
    """For each edge, the vector of one of its ends plus that of its relation.

    nodes: (nodes, heads, head width); table: (relations, 1, head width); ends, relations: (edges,)
    """
    return nodes.index_select(0, ends).add_(table.index_select(0, relations))


def _softmax(scores: Tensor, sources: Tensor, zeros: Tensor) -> tuple[Tensor, Tensor]:
    """Per node, a softmax over the scores of its edges and `zeros` further scores of 0.

    scores: (edges, heads); sources: (edges,); zeros: (nodes,)
    returns: each edge's weight (edges, heads), and that of each zero (nodes, heads)
    """
    floor = torch.where(zeros > 0, 0.0, -torch.inf).to(scores.dtype)
    floor = floor[:, None].expand(-1, scores.shape[1])
    peak = floor.scatter_reduce(0, sources[:, None].expand_as(scores), scores.detach(), "amax")
    edges, rest = (scores - peak.index_select(0, sources)).exp(), (floor - peak).exp()
    total = (rest * zeros[:, None]).index_add(0, sources, edges)
    return edges / total.index_select(0, sources), rest / total
