"""Syntax that enters between two of the backbone's layers."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from isdg.core.schema import UD_RELATIONS, UPOS
from isdg.nn.layers import Layers, OwnForward

FLAGS = 2 + len(UPOS) + 2 * len(UD_RELATIONS)
_GAIN = 5.0
"""The gain lets the vectors grow large enough within a short run. Trained weights rely on it."""


class EarlySyntax(nn.Module):
    """A vector for each flag, from zero, so that the backbone first sees what it was trained on.

    The vectors are in units of the hidden state's size, which differs widely between backbones.
    """

    def __init__(self, backbone: Layers, layer: int | Literal["middle"]) -> None:
        super().__init__()
        self.layer = backbone.middle if layer == "middle" else layer
        backbone.check_cut(self.layer, "encoder.early_layer")
        self.weight = nn.Parameter(torch.zeros(backbone.width, FLAGS))
        if isinstance(backbone, OwnForward):
            backbone.allow_change(self.layer)

    def forward(self, hidden: Tensor, flags: Tensor) -> Tensor:
        """hidden, returns: (windows, tokens, width); flags: (windows, tokens, flags)"""
        flags = F.pad(flags, (0, 0, 0, hidden.shape[1] - flags.shape[1]))  # as Longformer pads
        size = hidden.detach().float().square().mean(-1, keepdim=True).sqrt()
        vectors = F.linear(flags.to(self.weight.dtype), self.weight)
        return hidden + (_GAIN * size * vectors).to(hidden.dtype)
