"""The plain parts of a Transformer block."""

import torch.nn.functional as F
from torch import Tensor, nn

# CUDA's fused kernels take no other widths, and the paper's heads are 68 wide.
_HEAD_WIDTH_MULTIPLE = {"cuda": 8}


class BlockTail(nn.Module):
    """What follows attention: output projection, residual, norm, feed-forward, residual, norm."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.output = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width)
        self.expand = nn.Linear(width, 4 * width)
        self.contract = nn.Linear(4 * width, width)
        self.norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, attended: Tensor, residual: Tensor) -> Tensor:
        """attended, residual, returns: (windows, tokens, width)"""
        x = self.attention_norm(residual + self.dropout(self.output(attended)))
        return self.norm(x + self.dropout(self.contract(F.gelu(self.expand(x)))))


class PlainBlock(nn.Module):
    """A Transformer block that knows nothing of the graph."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, dropout
        self.project = nn.Linear(width, 3 * width)
        self.tail = BlockTail(width, dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """x, returns: (windows, tokens, width); mask: (windows, tokens)"""
        query, key, value = self.project(x).chunk(3, dim=-1)
        dropout = self.dropout if self.training else 0.0
        return self.tail(attend(query, key, value, mask, self.heads, dropout), x)


def attend(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor, heads: int, dropout: float
) -> Tensor:
    """Fused multi-head attention.

    query, key, value, returns: (windows, tokens, width)
    mask:                       (windows, tokens), true for real tokens
    """
    parts = [split_heads(x, heads) for x in (query, key, value)]
    width = parts[0].shape[-1]
    if spare := -width % _HEAD_WIDTH_MULTIPLE.get(query.device.type, 1):
        parts = [F.pad(part, (0, spare)) for part in parts]
    query, key, value = parts
    attended = F.scaled_dot_product_attention(
        query, key, value, attn_mask=mask[:, None, None], dropout_p=dropout, scale=width**-0.5
    )
    return attended[..., :width].transpose(1, 2).flatten(2)


def split_heads(x: Tensor, heads: int) -> Tensor:
    """(windows, tokens, width) -> (windows, heads, tokens, head width)"""
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)
