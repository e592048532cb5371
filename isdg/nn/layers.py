"""Reaching between the layers of a Hugging Face encoder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import get_ident
from typing import Any

from torch import Tensor, nn
from transformers import PreTrainedModel

from isdg.core.errors import IsdgError


def layers_of(backbone: PreTrainedModel) -> nn.ModuleList:
    depth = backbone.config.num_hidden_layers
    for module in backbone.modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return module
    raise IsdgError(f"the layers of a {backbone.config.model_type} backbone are not separate.")


def freeze_lowest(backbone: PreTrainedModel, count: int) -> None:
    """The embeddings too, so that the backward pass can stop. What is frozen has no dropout."""
    trained = set(layers_of(backbone)[count:].modules())
    for module in set(backbone.modules()) - trained:
        for parameter in module.parameters(recurse=False):
            parameter.requires_grad_(False)
        if isinstance(module, nn.Dropout):
            module.p = 0.0


@contextmanager
def changed_input(layer: nn.Module, change: Callable[[Tensor], Tensor]) -> Iterator[None]:
    """Change the hidden states that enter a layer, for this thread alone."""
    thread = get_ident()

    def hook(_: nn.Module, given: tuple[Any, ...]) -> tuple[Any, ...]:
        return (change(given[0]), *given[1:]) if get_ident() == thread else given

    with layer.register_forward_pre_hook(hook):
        yield
