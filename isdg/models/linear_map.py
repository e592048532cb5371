"""Fitting the map of a stitched backbone, from its lower half's states to a reader's own."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import PreTrainedTokenizerBase

from isdg.core.devices import native_precision
from isdg.core.errors import IsdgError
from isdg.core.schema import Example
from isdg.graph.nodes import Ints
from isdg.nn.batch import Batch
from isdg.nn.layers import Stack
from isdg.nn.stitched import StitchedStack

_PENALTY, _MOST_GAIN = 30.0, 2.0
_QUESTION_WEIGHT = 4.0
"""The subtokens outside the context are few, but every answer depends on them."""
_WITHOUT_CUDNN = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""cuDNN's attention would make a new plan for each length."""
_SUBTOKENS_PER_INPUT = 5
"""With fewer subtokens than this for each of its inputs, the map would only learn them by heart."""


class Half(NamedTuple):
    """A model with its tokeniser. window: the most subtokens that it reads"""

    stack: Any
    tokenizer: PreTrainedTokenizerBase
    window: int

    def encode(self, example: Example) -> Any:
        return self.tokenizer(
            example.question,
            example.contexts[0],
            truncation=True,
            max_length=self.window,
            split_special_tokens=True,
            return_tensors="pt",
        )


@torch.no_grad()
def fit_map(
    examples: Iterable[Example], lower: Half, reader: Half, layer: int
) -> tuple[Tensor, Tensor]:
    """Ridge regression onto the reader's states above `layer`, each model in its own subtokens.

    returns: the weight (reader's width, 2 x lower width) and the bias (reader's width,)
    """
    stitched: StitchedStack = lower.stack
    target: Stack = reader.stack
    inputs, device = 2 * stitched.lower.width, next(stitched.model.parameters()).device
    moments = torch.zeros(inputs + 1, inputs + 1 + target.width, dtype=torch.float64)
    squares, count = torch.zeros(target.width, dtype=torch.float64), 0
    # Rounding averages out over so many subtokens, so the fastest precision will do.
    fastest = torch.autocast(device.type, torch.bfloat16, "bf16" in native_precision(device))
    for example in examples:
        ours, theirs = lower.encode(example), reader.encode(example)
        batch, other = Batch.of_tokens(ours).to(device), Batch.of_tokens(theirs).to(device)
        partners = torch.from_numpy(pair_subtokens(ours.encodings[0], theirs.encodings[0]))
        paired = partners >= 0
        with fastest, sdpa_kernel(_WITHOUT_CUDNN):
            x = stitched.map_inputs(stitched.embed(batch), batch)[0, paired].float()
            y = target.run_layers(target.embed(other), other, 0, layer)[0, partners[paired]].float()
        x = torch.nn.functional.pad(x, (0, 1), value=1.0)
        weights = [1.0 if text == 1 else _QUESTION_WEIGHT for text in ours.sequence_ids()]
        weighted = x.T * x.new_tensor(weights)[paired]
        moments += (weighted @ torch.cat([x, y], dim=1)).cpu()
        squares += (weighted[-1] @ y.square()).cpu()
        count += len(x)
    if count < (needed := _SUBTOKENS_PER_INPUT * inputs):
        raise IsdgError(
            f"the data gives {count:,} subtokens to fit on, and the map needs {needed:,}. Give "
            "more questions with their contexts; several hundred are best."
        )
    gram, products = moments.split([inputs + 1, target.width], dim=1)
    solution = _solve(gram, products, squares).float()
    return solution[:-1].T.contiguous(), solution[-1].clone()


def _solve(gram: Tensor, products: Tensor, squares: Tensor) -> Tensor:
    """The ridge solution, with part of the spread put back that regression takes from its outputs.

    gram: (inputs + 1, inputs + 1); products, returns: (inputs + 1, outputs); squares: (outputs,)
    """
    penalties = torch.tensor([_PENALTY] * (len(gram) - 1) + [0.0])
    solution = torch.linalg.solve(gram + penalties.diag(), products)
    total = gram[-1, -1]
    mean = products[-1] / total
    wanted = squares / total - mean**2
    fitted = (solution * (gram @ solution)).sum(0) / total - mean**2
    gain = (wanted.clamp(min=1e-9) / fitted.clamp(min=1e-9)).pow(0.25).clamp(max=_MOST_GAIN)
    solution *= gain
    solution[-1] += mean * (1 - gain)
    return solution


def pair_subtokens(ours: Any, theirs: Any) -> Ints:
    """For each of our subtokens, the first of theirs that covers its text, or -1 if none does.

    ours, theirs: two tokenisers' `Encoding`s of one pair of texts. Special tokens pair in order.
    """
    owners = [
        np.array([-1 if x is None else x for x in one.sequence_ids]) for one in (ours, theirs)
    ]
    starts, ends = np.array(ours.offsets)[:, 0], np.array(theirs.offsets)[:, 1]
    partners = np.full(len(starts), -1)
    for text in (0, 1):
        own, other = (np.flatnonzero(owner == text) for owner in owners)
        places = np.maximum.accumulate(ends[other]).searchsorted(starts[own], side="right")
        partners[own] = np.append(other, -1)[places]
    own, other = (np.flatnonzero(owner == -1) for owner in owners)
    partners[own] = other[np.minimum(np.arange(len(own)), len(other) - 2)]
    partners[own[-1]] = other[-1]
    return partners
