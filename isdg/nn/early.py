"""Syntax that enters between two of the backbone's layers."""

from contextlib import AbstractContextManager
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import PreTrainedModel

from isdg.core.schema import UD_RELATIONS, UPOS
from isdg.nn.layers import changed_above, check_below_top

FLAGS = 2 + len(UPOS) + 2 * len(UD_RELATIONS)
_GAIN = 5.0
"""Lets the vectors grow large enough to matter within a short run. Trained weights rely on it."""


class EarlySyntax(nn.Module):
    """A vector for each flag, from zero, so that the backbone first sees what it was trained on.

    They are in units of the hidden state's size, which differs a thousandfold between backbones.
    """

    def __init__(self, backbone: PreTrainedModel, layer: int | Literal["middle"]) -> None:
        super().__init__()
        self.layer = backbone.config.num_hidden_layers // 2 if layer == "middle" else layer
        check_below_top(backbone, self.layer, "encoder.early_layer")
        self.weight = nn.Parameter(torch.zeros(backbone.config.hidden_size, FLAGS))

    def forward(self, hidden: Tensor, flags: Tensor) -> Tensor:
        """hidden, returns: (windows, tokens, width); flags: (windows, tokens, flags)"""
        flags = F.pad(flags, (0, 0, 0, hidden.shape[1] - flags.shape[1]))  # as Longformer pads
        size = hidden.detach().float().square().mean(-1, keepdim=True).sqrt()
        vectors = F.linear(flags.to(self.weight.dtype), self.weight)
        return hidden + (_GAIN * size * vectors).to(hidden.dtype)

    def within(self, backbone: PreTrainedModel, flags: Tensor) -> AbstractContextManager[None]:
        """For one forward pass of the backbone. flags: (windows, tokens, flags)"""
        if backbone.config.model_type == "xlnet":  # whose layers take tokens before windows
            flags = flags.transpose(0, 1)
        return changed_above(backbone, self.layer, lambda hidden: self(hidden, flags))
