"""Build a stored model's network, ready to answer or ready to be trained."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from torch import Tensor, nn

from isdg.config import LoraConfig, OptimizerConfig, encoder_config
from isdg.core.errors import IsdgError
from isdg.models.architectures import Architecture, architecture_of
from isdg.models.resolving import encoder_name, new_parts, resolve_settings
from isdg.models.stored import StoredModel
from isdg.nn import lora
from isdg.nn.backbone import under


def trained_network(
    stored: StoredModel, custom_encoder: nn.Module | None = None
) -> tuple[Architecture, nn.Module]:
    """The network as it was stored, with any adapters merged."""
    settings = resolve_settings({"custom_encoder": encoder_name(custom_encoder)}, stored, "load")
    architecture = architecture_of(settings, stored.backbone, custom_encoder)
    with _as_damage(stored):
        network = architecture.network(stored.weights())
        names = [name for name in stored.own_weights if not lora.is_adapter(name)]
        if spare := names - network.state_dict().keys():
            raise RuntimeError(f"nothing reads {min(spare)}")
    return architecture, network


def used_weights(stored: StoredModel) -> dict[str, Tensor]:
    """The weights of its network, for which a custom encoder's class is not needed."""
    if not (stored.settings["custom_encoder"] and stored.backbone):
        return trained_network(stored)[1].state_dict()
    with _as_damage(stored):
        weights = stored.weights()
        backbone = stored.backbone.model(under("backbone", weights))
    others = {name: x for name, x in weights.items() if not name.startswith("backbone.")}
    return backbone.state_dict(prefix="backbone.") | others


def network_to_train(
    architecture: Architecture, settings: Mapping[str, Any], origin: StoredModel | None
) -> tuple[nn.Module, set[str]]:
    """The network at the start of a fit, and the names of the tensors that a base gave it."""
    if origin is None:
        return architecture.network(None), set()
    inherited = origin.base_weights()
    own = {name: x.clone() for name, x in origin.own_weights.items()}  # off the mapped file
    adapters = {name: own.pop(name) for name in [*own] if lora.is_adapter(name)}
    config, optimizer = LoraConfig(**settings["lora"]), OptimizerConfig(**settings["optimizer"])
    new, edges = new_parts(settings, origin), encoder_config(origin.settings).edges
    try:
        network: Any = architecture.network(inherited | own, new=new, edges=edges)
    except RuntimeError as error:
        raise IsdgError(
            f"{origin.name} has other layers than this model: {str(error).splitlines()[0]}. Leave "
            "out the settings of model.encoder, model.documentqa and model.backbone_config that "
            "change its layers."
        ) from error
    if optimizer.freeze_embeddings:
        network.backbone.get_input_embeddings().requires_grad_(False)
    if optimizer.freeze_layers:
        network.layers.freeze_lowest(optimizer.freeze_layers)
    old = LoraConfig(**origin.settings["lora"])
    # Merging would change the base's weights, which every checkpoint would then have to hold.
    kept = adapters if (old.rank, old.scale) == (config.rank, config.scale) else {}
    if config.rank:
        lora.add_adapters(network.backbone, config, optimizer.freeze_layers, kept)
    if kept and optimizer.freeze_layers:  # again, for the adapters in those layers
        network.layers.freeze_lowest(optimizer.freeze_layers)
    updates = {} if kept else lora.updates(adapters, old)
    ours = {lora.plain_name(name): x for name, x in network.state_dict().items()}
    for name, tensor in kept.items():
        ours[name].copy_(tensor)
    for name, update in updates.items():
        ours[name].add_(update)
    return network, inherited.keys() - own.keys() - updates.keys()


@contextmanager
def _as_damage(stored: StoredModel) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, KeyError) as error:
        raise IsdgError(
            f"the model in {stored.name} is incomplete or damaged: its weights do not fit its "
            f"settings ({str(error).splitlines()[0]}). Copy or export it again."
        ) from error
