"""The global component (Eq. 7-12 of the ISDG paper): attention between root paths."""

import torch
from torch import Tensor, nn

from isdg.graph.relations import RELATIONS
from isdg.nn.batch import Paths
from isdg.nn.block import BlockTail, attend, split_heads


class PathLSTM(nn.Module):
    """An LSTM that projects each symbol once, and reads each shared prefix once."""

    def __init__(self, width: int, state_width: int) -> None:
        super().__init__()
        self.input = nn.Linear(width, 4 * state_width)
        self.recurrent = nn.Linear(state_width, 4 * state_width, bias=False)

    def forward(self, symbols: Tensor, paths: Paths) -> Tensor:
        """symbols: (nodes + relations, width); returns each path's last state (nodes, state)"""
        inputs = self.input(symbols).index_select(0, paths.symbols).split(paths.sizes)
        state, cell = _cell(inputs[0], None)
        if len(inputs) == 1:  # DDP wants a gradient for every weight, also where no path goes on
            state = state + 0 * self.recurrent.weight.sum()
        states = [state]
        for gates, parents in zip(inputs[1:], paths.parents.split(paths.sizes)[1:], strict=True):
            gates = gates + self.recurrent(state.index_select(0, parents).to(symbols.dtype))
            state, cell = _cell(gates, cell.index_select(0, parents))
            states.append(state)
        return torch.cat(states).index_select(0, paths.last).to(symbols.dtype)


class GlobalBlock(nn.Module):
    """Outgoing paths are the queries of a Transformer block, incoming paths its keys."""

    def __init__(self, width: int, heads: int, head_width: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, dropout
        self.width = heads * head_width
        self.relations = nn.Embedding(len(RELATIONS), width)
        self.outgoing = PathLSTM(width, self.width)
        self.incoming = PathLSTM(width, self.width)
        self.query = nn.Linear(self.width, self.width)
        self.key = nn.Linear(self.width, self.width)
        self.value = nn.Linear(self.width, self.width, bias=False)
        self.tail = BlockTail(self.width, dropout)

    def forward(self, x: Tensor, mask: Tensor, outgoing: Paths, incoming: Paths) -> Tensor:
        """x: (windows, tokens, width); mask: (windows, tokens); returns: x's shape, narrower"""
        up, down = self._read(x, outgoing, incoming)
        dropout = self.dropout if self.training else 0.0
        attended = attend(
            self.query(up), self.key(down), self.value(down), mask, self.heads, dropout
        )
        # The weights sum to one, so the query's own term of Eq. 12 leaves the sum.
        return self.tail(self.value(up) + attended, up + down)

    def weights(self, x: Tensor, mask: Tensor, outgoing: Paths, incoming: Paths) -> Tensor:
        """Eq. 11, which `forward` never builds: (windows, heads, tokens, tokens)."""
        up, down = self._read(x, outgoing, incoming)
        query, key = (
            split_heads(self.query(up), self.heads),
            split_heads(self.key(down), self.heads),
        )
        scores = (query @ key.mT).float() * query.shape[-1] ** -0.5
        return scores.masked_fill(~mask[:, None, None], -torch.inf).softmax(-1)

    def _read(self, x: Tensor, outgoing: Paths, incoming: Paths) -> tuple[Tensor, Tensor]:
        symbols = torch.cat([x.flatten(0, 1), self.relations.weight])
        up, down = self.outgoing(symbols, outgoing), self.incoming(symbols, incoming)
        return up.unflatten(0, x.shape[:2]), down.unflatten(0, x.shape[:2])


def _cell(gates: Tensor, cell: Tensor | None) -> tuple[Tensor, Tensor]:
    """One LSTM step. gates: (states, 4 x state); cell and both results: (states, state)"""
    gates = gates.to(torch.promote_types(gates.dtype, torch.float32))
    input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=-1)
    fresh = input_gate.sigmoid() * candidate.tanh()
    cell = fresh if cell is None else fresh.addcmul(forget_gate.sigmoid(), cell)
    return output_gate.sigmoid() * cell.tanh(), cell
