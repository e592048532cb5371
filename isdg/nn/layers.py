"""Reaching between the layers of a Hugging Face encoder."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from threading import get_ident
from typing import Any

from torch import Tensor, nn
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
    stack = layers_of(backbone)
    if len(stack) != backbone.config.num_hidden_layers or backbone.config.model_type == "xlm":
        raise IsdgError(
            f"the layers of a {backbone.config.model_type} backbone cannot be frozen one by one. "
            "Leave out model.optimizer.freeze_layers."
        )
    for module in set(backbone.modules()) - set(stack[layers:].modules()):
        for parameter in module.parameters(recurse=False):
            parameter.requires_grad_(False)
        for name in _DROPOUT_RATES:
            if isinstance(getattr(module, name, None), float):
                setattr(module, name, 0.0)


@contextmanager
def changed_above(
    backbone: PreTrainedModel, layers: int, change: Callable[[Tensor], Tensor]
) -> Iterator[None]:
    """In this thread's next forward pass, change the hidden states that so many layers give."""
    thread, passed = get_ident(), count()

    def hook(_: nn.Module, given: tuple[Any, ...]) -> tuple[Any, ...] | None:
        here = get_ident() == thread and next(passed) == layers
        return (change(given[0]), *given[1:]) if here else None

    with ExitStack() as hooks:
        for layer in layers_of(backbone):
            hooks.enter_context(layer.register_forward_pre_hook(hook))
        yield
