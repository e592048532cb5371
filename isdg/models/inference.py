"""Running a network over windows: in batches that suit the device, or in 8-bit integers."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import torch
from torch import nn

from isdg.core.batches import sized_batches
from isdg.core.errors import IsdgError
from isdg.core.int8 import int8_runs_on, quantize
from isdg.core.schema import Example
from isdg.features.batching import Collate
from isdg.features.windows import Annotations, Featurizer, Window, texts_of
from isdg.models.decoding import Logits
from isdg.nn.model import SpanModel
from isdg.nn.paths import PathLSTM
from isdg.parsing import FlatParser

T = TypeVar("T")

_BATCHES_PER_POOL = 32
"""Windows are made, and sorted by length, this many batches at a time."""
_TOKENS_PER_THREAD = 512
"""This many tokens keep a core busy. A larger batch only adds padding and misses the cache."""
_CALIBRATION = Example(
    "calibration",
    "How long is the bridge that opened in 1932?",
    (
        "The town lies where two rivers meet, about 40 km from the coast. Its first bridge was "
        'wooden, and burned down twice. The present one ("Old Iron") opened on 19 March 1932; it '
        "is 503 metres long, and Maria Okafor, who designed it, called it her best work. Die "
        "Brücke wurde später verbreitert. Город известен своими садами. 这座桥连接两岸。",
    ),
    lang="en",
    question_lang="en",
)


class WindowScorer:
    """Gives each window its logits. Any number of threads may share it."""

    def __init__(self, network: nn.Module, device: torch.device, batch_size: int) -> None:
        self._network = network.to(device).eval().requires_grad_(False)
        self._device, self._batch_size = device, batch_size

    def use_int8(self, featurizer: Featurizer, collate: Collate) -> None:
        network = self._network
        if not isinstance(network, SpanModel):
            raise IsdgError("int8 is for Transformers, and this is DocumentQA. Leave out int8.")
        if not int8_runs_on(self._device):
            raise IsdgError(
                "int8 runs only on an x86 processor, with a torch that has oneDNN. Leave out int8"
                + ("." if self._device.type == "cpu" else ", or choose the device `cpu`.")
            )
        parses = {key: FlatParser().parse(key[:1], "en")[0] for key in texts_of([_CALIBRATION])}
        annotations = Annotations(parses, entities=defaultdict(list))
        batch = collate([next(featurizer.windows([_CALIBRATION], annotations, Counter()))], None)
        # oneDNN takes a millisecond to prepare for a new shape, and every step of an LSTM has one.
        steps = [one.recurrent for one in network.modules() if isinstance(one, PathLSTM)]
        quantize(network, lambda: network(batch), keep=[network.head, *steps])
        # Padding changes the last bit of a sum, and rounding to 8 bits would magnify that.
        self._batch_size = 1

    def __call__(
        self, windows: Iterator[Window], collate: Collate
    ) -> Iterator[tuple[Window, Logits]]:
        for pool in self._groups(windows, lambda window: len(window.tokens), _BATCHES_PER_POOL):
            logits: dict[int, Logits] = {}
            lengths = [len(window.tokens) for window in pool]
            order = sorted(range(len(pool)), key=lambda index: -lengths[index])
            for indices in self._groups(order, lengths.__getitem__):
                batch = collate([pool[index] for index in indices], None).to(self._device)
                with torch.inference_mode():
                    logits.update(zip(indices, self._network(batch).cpu().numpy(), strict=True))
            yield from ((window, logits[index]) for index, window in enumerate(pool))

    def _groups(
        self, items: Iterable[T], length: Callable[[T], int], batches: int = 1
    ) -> Iterator[list[T]]:
        # DocumentQA's recurrent layers take a step for each word, however few rows they have.
        small = self._device.type == "cpu" and isinstance(self._network, SpanModel)
        tokens = _TOKENS_PER_THREAD * torch.get_num_threads() if small else sys.maxsize
        return sized_batches(items, length, tokens * batches, most=self._batch_size * batches)
