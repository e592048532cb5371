"""Leaving a base's unchanged weights out of a checkpoint, and putting them back as it loads."""

import zlib
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor, nn

from isdg.core.devices import bytes_of
from isdg.models.bases import Base
from isdg.models.checkpoints import network_name
from isdg.models.stored import StoredModel

_STATES = ("state_dict", "current_model_state")  # the second is there under a moving average


@dataclass(frozen=True)
class BaseWeights:
    """The checksums of the frozen tensors that came from a model's bases.

    If a user's program changes such a tensor, its checksum differs, and the checkpoint keeps it.
    """

    bases: tuple[Base, ...] = ()
    checksums: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, module: nn.Module, bases: tuple[Base, ...], inherited: Set[str]) -> "BaseWeights":
        """`inherited` names the tensors that came from the bases."""
        state = dict(module.named_parameters(remove_duplicate=False))
        frozen = {
            x for key, x in state.items() if network_name(key) in inherited and not x.requires_grad
        }
        if not frozen:
            return cls()
        for base in bases:
            base.record  # noqa: B018 (cache it now, since the files may change during a fit)
        return cls(bases, {key: _checksum(x) for key, x in state.items() if x in frozen})

    def leave_out(self, checkpoint: dict[str, Any]) -> tuple[Base, ...]:
        """Take the unchanged tensors out of a checkpoint, and return the bases that it needs."""
        states = [checkpoint[name] for name in _STATES if name in checkpoint]
        unchanged = [
            key
            for key, checksum in self.checksums.items()
            if all(key in state and _checksum(state[key]) == checksum for state in states)
        ]
        for state in states:
            for key in unchanged:
                del state[key]
        return self.bases if unchanged else ()


def restore_base_weights(
    checkpoint: dict[str, Any], stored: StoredModel, module: nn.Module
) -> None:
    """Complete the checkpoint's weights from its bases, under the module's own keys."""
    if not stored.bases:
        return
    inherited, parameters = stored.base_weights(), module.named_parameters(remove_duplicate=False)
    keys = {key: parameter for key, parameter in parameters if key not in checkpoint["state_dict"]}
    # A base may hold tied weights under only one of their names.
    found = {
        x: inherited[name] for key, x in keys.items() if (name := network_name(key)) in inherited
    }
    for name in checkpoint.keys() & _STATES:
        checkpoint[name].update({key: found[x] for key, x in keys.items() if x in found})


def _checksum(tensor: Tensor) -> int:
    return zlib.crc32(bytes_of(tensor))
