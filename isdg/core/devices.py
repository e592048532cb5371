"""Choosing the device that a model runs on, and the precision that it is trained in."""

from typing import Literal

import torch

from isdg.core.errors import IsdgError


def usable_device(name: str | torch.device | None) -> torch.device:
    """Check that the named device works. The default is a GPU, if there is one."""
    try:
        return torch.empty(
            0, device=name or ("cuda" if torch.cuda.is_available() else "cpu")
        ).device
    except (RuntimeError, AssertionError) as error:
        raise IsdgError(f"the device {str(name)!r} cannot be used here. Choose `cpu`.") from error


def bytes_of(tensor: torch.Tensor) -> memoryview:
    """A tensor of any shape, from any device, as it lies in memory."""
    return tensor.detach().cpu().flatten().view(torch.uint8).numpy().data


def native_precision(device: str | torch.device | None = None) -> Literal["bf16-mixed", "32-true"]:
    """The precision that `isdg fit` trains in: bfloat16 where the hardware has it, else float32.

    device: by default a GPU if there is one
    """
    found = usable_device(device)
    if found.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:  # oneDNN also says yes to plain AVX-512, on which it emulates bfloat16
        flags = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
        native = found.type == "cpu" and flags and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return "bf16-mixed" if native else "32-true"


def plain_attention_is_faster(device: torch.device, precision: str) -> bool:
    """With AVX-512's bfloat16, two matrix products take half the time of torch's fused kernel."""
    without_amx = torch.cpu._is_avx512_bf16_supported() and not torch.cpu._is_amx_tile_supported()
    return device.type == "cpu" and precision == "bf16-mixed" and without_amx
