"""LoRA: adding `peft`'s adapters to a backbone, and merging stored ones into its weights."""

import re
from collections.abc import Container, Mapping

from torch import Tensor, nn

from isdg.config import LoraConfig
from isdg.core.errors import IsdgError
from isdg.nn.layers import layers_of

_DOWN, _UP = ".lora_A.default.weight", ".lora_B.default.weight"


def add_adapters(
    backbone: nn.Module, config: LoraConfig, frozen_layers: int, stored: Container[str] = ()
) -> None:
    """Adapt every linear layer above the frozen layers, and fix all of the backbone's weights.

    stored: the names of adapters' tensors that need a place even in a frozen layer
    """
    import peft  # it takes seconds, and answering does not need it

    above = layers_of(backbone).modules_above(frozen_layers)
    linear = {name: one for name, one in backbone.named_modules() if isinstance(one, nn.Linear)}
    if not (targets := [name for name, one in linear.items() if one in above]):
        raise IsdgError("this backbone has no linear layers to adapt. Leave out model.lora.")
    targets += [name for name in linear.keys() - targets if f"backbone.{name}{_UP}" in stored]
    adapters = peft.LoraConfig(
        r=config.rank,
        lora_alpha=config.scale * config.rank,  # type: ignore[arg-type]
        lora_dropout=config.dropout,
        target_modules="|".join(map(re.escape, targets)),
    )
    peft.inject_adapter_in_model(adapters, backbone)
    for name in targets:  # autocast would at once undo this copy of the input in float32
        backbone.get_submodule(name).cast_input_dtype_enabled = False  # type: ignore[assignment]


def is_adapter(name: str) -> bool:
    return name.startswith("backbone.") and name.endswith((_DOWN, _UP))


def plain_name(name: str) -> str:
    """The name that a weight has when no adapter wraps its layer."""
    return name.replace(".base_layer.", ".") if name.startswith("backbone.") else name


def updates(weights: Mapping[str, Tensor], config: LoraConfig) -> dict[str, Tensor]:
    """What each adapter among the weights adds to its layer, by the name of that layer's weight."""
    layers = {name.removesuffix(_DOWN).removesuffix(_UP) for name in weights if is_adapter(name)}
    return {
        f"{layer}.weight": config.scale
        * weights[layer + _UP].float()
        @ weights[layer + _DOWN].float()
        for layer in layers
    }


def merged(weights: Mapping[str, Tensor], config: LoraConfig) -> dict[str, Tensor]:
    """The weights with each adapter added to its layer. Those of other layers are not copied."""
    plain = {name: x for name, x in weights.items() if not is_adapter(name)}
    return plain | {name: x.add_(plain[name]) for name, x in updates(weights, config).items()}
