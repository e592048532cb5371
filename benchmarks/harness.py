"""What the benchmarks share: arguments, clocks, a random backbone, saved activations, output."""

import argparse
import json
import os
import platform
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor
    from transformers import BertModel

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SIZES = {"base": (768, 12, 12), "large": (1024, 24, 16)}  # width, layers, heads


def arguments(description: str | None) -> argparse.ArgumentParser:
    formatter = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(description=description, formatter_class=formatter)
    parser.add_argument("--json", action="store_true")
    return parser


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def random_bert(size: str, vocabulary: int, **settings: float) -> "BertModel":
    from transformers import BertConfig, BertModel

    width, layers, heads = SIZES[size]
    config = BertConfig(
        vocab_size=vocabulary,
        hidden_size=width,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        intermediate_size=4 * width,
        **settings,
    )
    return BertModel(config, add_pooling_layer=False)


def save_random_bert(folder: str | Path, tokenizer_name: str, **config: float) -> None:
    from transformers import AutoTokenizer, BertConfig, BertModel

    tokenizer = AutoTokenizer.from_pretrained(tokenizer_name)
    tokenizer.save_pretrained(folder)
    BertModel(BertConfig(vocab_size=len(tokenizer), **config)).save_pretrained(folder)


def export_untrained(backbone: str | Path, folder: Path, **settings: object) -> Path:
    """Export a model as a fit would start with it. Its answers cost what a trained one's do."""
    from isdg import QAModule
    from isdg.models.checkpoints import model_in
    from isdg.models.exports import write_export

    module = QAModule(str(backbone), **settings)
    module.configure_model()
    checkpoint = {"state_dict": module.state_dict()}
    module.on_save_checkpoint(checkpoint)
    write_export(model_in(checkpoint, checkpoint["state_dict"], "untrained", None), folder)
    return folder


def saved_bytes(forward: Callable[[], "Tensor"], weights: Iterable["Tensor"]) -> int:
    """What autograd keeps for the backward pass, each storage once, weights excluded."""
    import torch

    excluded = {tensor.untyped_storage().data_ptr() for tensor in weights}
    sizes = {}

    def note(tensor: "Tensor") -> "Tensor":
        if not _is_cast_weight(tensor):
            sizes[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        loss = forward()
    loss.backward()
    return sum(size for address, size in sizes.items() if address not in excluded)


def _is_cast_weight(tensor: "Tensor") -> bool:
    """Under autocast, what is saved of a weight is a view of its half-precision copy."""
    step = (tensor if tensor._base is None else tensor._base).grad_fn
    cast = step is not None and step.name() == "ToCopyBackward0"
    return cast and hasattr(step.next_functions[0][0], "variable")


def show(figures: dict[str, object], as_json: bool) -> None:
    rounded = {k: float(f"{v:.4g}") if isinstance(v, float) else v for k, v in figures.items()}
    result = {"hardware": _hardware(), **rounded}
    lines = (f"{name:28}{value}" for name, value in result.items())
    print(json.dumps(result) if as_json else "\n".join(lines))


def _hardware() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{names[0] if names else platform.machine()}, {cores} cores"
