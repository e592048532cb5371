"""The layers of a Hugging Face encoder, and freezing the lowest."""

from torch import nn
from transformers import PreTrainedModel

from isdg.core.errors import IsdgError

_DROPOUT_RATES = ("p", "dropout", "attention_dropout")  # of nn.Dropout, T5 and ModernBERT


def layers_of(backbone: PreTrainedModel) -> nn.ModuleList:
    """Lowest first. ALBERT has fewer than its depth, and runs each several times."""
    return next(module for module in backbone.modules() if isinstance(module, nn.ModuleList))


def check_below_top(backbone: PreTrainedModel, layers: int, setting: str) -> None:
    if layers >= (depth := backbone.config.num_hidden_layers):
        raise IsdgError(f"the backbone has {depth} layers. Set model.{setting} below that.")


def freeze_lowest(backbone: PreTrainedModel, layers: int) -> None:
    """With all outside the layers, so that the backward pass can stop; and without dropout."""
    check_below_top(backbone, layers, "optimizer.freeze_layers")
    stack, kind = layers_of(backbone), backbone.config.model_type
    if len(stack) != backbone.config.num_hidden_layers or kind in ("xlm", "flaubert"):
        raise IsdgError(
            f"the layers of a {kind} backbone cannot be frozen one by one. "
            "Leave out model.optimizer.freeze_layers."
        )
    for module in set(backbone.modules()) - set(stack[layers:].modules()):
        for parameter in module.parameters(recurse=False):
            parameter.requires_grad_(False)
        for name in _DROPOUT_RATES:
            if isinstance(getattr(module, name, None), float):
                setattr(module, name, 0.0)
