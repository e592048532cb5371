"""The frozen encoder, which gives the states of the subtokens of a text of any length."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.int8 import int8_runs_on, quantize
from isdg.core.quiet import quiet_transformers

_WINDOW = 320
_SURROGATE = re.compile("[\ud800-\udfff]")


class Subtokens(NamedTuple):
    ids: list[int]  # (subtokens,), never empty
    starts: NDArray[np.int64]  # (subtokens,) offsets in the text


class _Window(NamedTuple):
    """The subtokens from `start` are read, and the states of those in `kept` are used."""

    text: int
    start: int
    kept: slice
    ids: list[int]


class Encoder:
    """Only the layers up to the highest of `layers` are loaded. Layer 0 is the embeddings."""

    def __init__(
        self, name: str, layers: Sequence[int], device: torch.device, *, int8: bool = True
    ) -> None:
        self.name, self.layers, self.device = name, tuple(layers), device
        self.int8 = int8 and int8_runs_on(device)
        self.tokenizer, self.model = _load(name, max(1, *layers))
        self.model.requires_grad_(False).eval().to(device)
        self.width: int = self.model.config.hidden_size
        self._window = min(_WINDOW, self.model.config.max_position_embeddings - 4)
        self._first, self._last = self.tokenizer("").input_ids
        if self.int8:  # the outlying channels show on any subtokens, so no text is needed
            ids = torch.linspace(5, len(self.tokenizer) // 10, self._window).long()[1:-1]
            sample = torch.tensor([[self._first, *ids.tolist(), self._last]])
            quantize(self.model, lambda: self.model(sample))

    def tokenize(self, text: str) -> Subtokens:
        found = self.tokenizer(
            _SURROGATE.sub("\ufffd", text),
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
            verbose=False,
        )
        starts = [start for start, _ in found.offset_mapping] or [0]
        return Subtokens(found.input_ids or [self._last], np.maximum.accumulate(starts))

    @torch.no_grad()
    def states(self, texts: Sequence[Subtokens]) -> list[Tensor]:
        """Return each text's normalised states, (subtokens, layers, width) in float16."""
        shape = (len(self.layers), self.width)
        states = [
            torch.empty(len(text.ids), *shape, dtype=torch.float16, device=self.device)
            for text in texts
        ]
        for windows, rows, width in self._batches(texts):
            ids = torch.full((rows, width), self.tokenizer.pad_token_id or 0)
            lengths = torch.ones(rows, 1)
            for row, window in enumerate(windows):
                ids[row, : len(window.ids)] = torch.tensor(window.ids)
                lengths[row] = len(window.ids)
            mask = (torch.arange(width) < lengths).to(self.device)
            hidden = self.model(ids.to(self.device), mask, output_hidden_states=True).hidden_states
            chosen = torch.stack([hidden[layer] for layer in self.layers], dim=2)
            chosen = torch.nn.functional.layer_norm(chosen, (self.width,))
            for (text, start, kept, _), own in zip(windows, chosen[:, 1:], strict=False):
                states[text][kept] = own[kept.start - start : kept.stop - start]
        return states

    def _batches(self, texts: Sequence[Subtokens]) -> Iterator[tuple[list[_Window], int, int]]:
        """Yield each batch's windows, its number of rows and its width.

        Floating-point sums depend on a batch's shape. So the width depends only on a window's own
        length, and exceeds it, so that every row has a mask. Without int8 the rows are fixed too.
        """
        on_cpu = self.device.type == "cpu"
        step, batch_subtokens = (4, 512) if on_cpu else (32, 4096)
        by_width = defaultdict(list)
        for number, text in enumerate(texts):
            for start, kept in overlapping_windows(len(text.ids), self._window - 3):
                ids = [self._first, *text.ids[start : start + self._window - 3], self._last]
                width = min(len(ids) // step * step + step, self._window)
                by_width[width].append(_Window(number, start, kept, ids))
        for width, windows in by_width.items():
            rows = max(batch_subtokens // width, 1) if self.int8 or not on_cpu else 1
            for first in range(0, len(windows), rows):
                batch = windows[first : first + rows]
                yield batch, len(batch) if self.int8 else rows, width


def overlapping_windows(length: int, size: int) -> Iterator[tuple[int, slice]]:
    """Yield each window's start and its kept part, which leaves out the margins at inner edges."""
    margin = size // 14
    start = done = 0
    while start + size < length:
        yield start, slice(done, done := start + size - margin)
        start = done - margin
    yield start, slice(done, length)


def _load(
    name: str, depth: int
) -> tuple[transformers.PreTrainedTokenizerBase, transformers.PreTrainedModel]:
    def unusable(reason: object) -> IsdgError:
        return IsdgError(f"the parser cannot use the encoder {printable(name)}: {reason}")

    try:
        with quiet_transformers():
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            if depth > config.num_hidden_layers:
                raise unusable(f"it has {config.num_hidden_layers} layers, and no layer {depth}.")
            config.num_hidden_layers = depth
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model, report = transformers.AutoModel.from_pretrained(
                name,
                config=config,
                dtype=torch.float32,
                output_loading_info=True,
                trust_remote_code=False,
            )
    except (IsdgError, MemoryError):
        raise
    except Exception as error:  # the Hub's client and each file format have their own
        cause = printable(str(error).partition("\n")[0].rstrip("."))
        raise unusable(
            f"{cause}. Check the name; a model from the Hub needs the network the first time."
        ) from error
    lacking = [key for key in report["missing_keys"] if "pooler" not in key]
    like_bert = hasattr(config, "max_position_embeddings") and len(tokenizer("").input_ids) == 2
    if lacking or config.is_encoder_decoder or not (like_bert and tokenizer.is_fast):
        raise unusable("choose a whole encoder such as BERT or XLM-R, with a tokenizer.json.")
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    return tokenizer, model
