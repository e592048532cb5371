"""FSDP for any Hugging Face encoder, without naming its layer class."""

from pytorch_lightning.strategies import FSDPStrategy
from torch import nn
from transformers.modeling_layers import GradientCheckpointingLayer

from isdg.nn.block import PlainBlock
from isdg.nn.local import LocalBlock


class BlockwiseFSDP(FSDPStrategy):
    """Shards each Transformer block on its own, and saves ordinary, whole checkpoints."""

    def __init__(self) -> None:
        super().__init__(auto_wrap_policy=is_block, state_dict_type="full")


def is_block(module: nn.Module, recurse: bool, nonwrapped_numel: int) -> bool:
    """A wrapping policy: look everywhere, and wrap the layers of backbone and encoder."""
    return recurse or isinstance(module, GradientCheckpointingLayer | LocalBlock | PlainBlock)
