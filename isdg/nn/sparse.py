"""The two products that attention needs, along edges only.

Each is the other's gradient, so neither keeps a vector per edge for the backward pass.
"""

from typing import Any

import torch
from torch import Tensor

_EDGES_AT_ONCE = {"cpu": 256}  # as many as stay in the processor's cache
_EDGES_AT_ONCE_ELSEWHERE = 1 << 16


def edge_dots(left: Tensor, right: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
    """For each edge, `left` at its source times `right` at its target.

    left, right:      (nodes, heads, head width)
    sources, targets: (edges,)
    returns:          (edges, heads)
    """
    return _Dots.apply(left, right, sources, targets)


def edge_sums(weights: Tensor, values: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
    """For each node, the weighted sum of `values` at the targets of its edges.

    weights:          (edges, heads)
    values, returns:  (nodes, heads, head width)
    sources, targets: (edges,)
    """
    return _Sums.apply(weights, values, sources, targets)


class _Dots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
        ctx.save_for_backward(left, right, sources, targets)
        parts = _in_parts(sources, targets)
        return torch.cat(
            [left.index_select(0, i).mul_(right.index_select(0, j)).sum(-1) for i, j in parts]
        )

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        left, right, i, j = ctx.saved_tensors
        return edge_sums(grad, right, i, j), edge_sums(grad, left, j, i), None, None


class _Sums(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, weights: Tensor, values: Tensor, sources: Tensor, targets: Tensor
    ) -> Tensor:
        ctx.save_for_backward(weights, values, sources, targets)
        sums = values.new_zeros(values.shape)
        for weight, i, j in _in_parts(weights, sources, targets):
            sums.index_add_(0, i, values.index_select(0, j).mul_(weight[..., None]))
        return sums

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        weights, values, i, j = ctx.saved_tensors
        grad = grad.contiguous()
        return edge_dots(grad, values, i, j), edge_sums(weights, grad, j, i), None, None


def _in_parts(*columns: Tensor) -> Any:
    """columns: (edges, ...) each"""
    size = _EDGES_AT_ONCE.get(columns[0].device.type, _EDGES_AT_ONCE_ELSEWHERE)
    return zip(*(column.split(size) for column in columns), strict=True)
