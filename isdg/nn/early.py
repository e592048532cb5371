"""Syntax that enters within the backbone."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from isdg.core.schema import UD_RELATIONS, UPOS

_GAIN = 5.0
"""Lets a vector grow to a tenth of a hidden state within a hundred steps at the rate 5e-4."""


class EarlySyntax(nn.Module):
    """A vector for each flag, from zero, so that the backbone first sees what it was trained on."""

    def __init__(self, width: int, *, phrases: bool) -> None:
        super().__init__()
        flags = 2 + len(UPOS) + len(UD_RELATIONS) * (5 if phrases else 2)
        self.weight = nn.Parameter(torch.zeros(width, flags))

    def forward(self, hidden: Tensor, flags: Tensor) -> Tensor:
        """hidden, returns: (windows, tokens, width); flags: (windows, tokens, flags)"""
        size = hidden.detach().float().square().mean(-1, keepdim=True).sqrt()
        vectors = F.linear(flags.to(self.weight.dtype), self.weight)
        return hidden + (_GAIN * size * vectors).to(hidden.dtype)
