"""The output of the frozen layers, computed once for each window and kept on disk."""

import hashlib
import logging
import shutil

import torch
import transformers
from torch import Tensor

from isdg.core.devices import bytes_of
from isdg.core.digests import digest
from isdg.core.errors import IsdgError
from isdg.core.files import cache_folder
from isdg.core.store import Store
from isdg.nn.backbone import Backbone
from isdg.nn.batch import Batch
from isdg.nn.layers import Stack
from isdg.nn.model import SpanModel

log = logging.getLogger(__name__)

_FORMAT = 1


class FrozenCache:
    """States by a window's subtokens, so that other seeds, epochs and added layers share them.

    Each window is computed alone, so its states do not depend on which run came first.
    """

    def __init__(self, network: SpanModel, backbone: Backbone, frozen: int, precision: str) -> None:
        """frozen: the number of frozen layers; precision: the Trainer's"""
        stack = network.layers
        self.layers = min(frozen, network.early.layer if network.early else frozen)
        if not self.layers or network.entities is not None or not isinstance(stack, Stack):
            raise IsdgError(
                "model.cache_frozen_layers needs a backbone like BERT, RoBERTa or ModernBERT, with "
                "neither entities nor early syntax below its first layer. Leave the cache out."
            )
        self._stack = stack
        self._dtype = torch.float32 if precision.startswith(("32", "64")) else torch.bfloat16
        weights, above = hashlib.sha256(), stack.modules_above(self.layers)
        for module in network.backbone.modules():
            for tensor in () if module in above else module.parameters(recurse=False):
                weights.update(bytes_of(tensor))
        device = next(network.parameters()).device.type
        software = [_FORMAT, torch.__version__, transformers.__version__, device, precision]
        identity = [software, weights.hexdigest(), backbone.config_files, self.layers]
        self._store = Store("frozen-layers", digest(identity))

    def announce(self, subtokens: int) -> None:
        size = subtokens * self._stack.width * self._dtype.itemsize
        cache_folder().mkdir(parents=True, exist_ok=True)
        log.info(
            f"The cache of {self.layers} frozen layers takes up to {size / 1e9:,.2f} GB in "
            f"{cache_folder() / 'frozen-layers'}, where "
            f"{shutil.disk_usage(cache_folder()).free / 1e9:,.0f} GB are free."
        )

    @torch.no_grad()
    def __call__(self, batch: Batch) -> tuple[int, Tensor]:
        """returns: the number of layers, and the states (windows, tokens, width) above them"""
        ids, types, lengths = batch.ids.cpu(), batch.types.cpu(), batch.mask.sum(1).tolist()
        rows = [torch.stack([ids[row, :n], types[row, :n]]) for row, n in enumerate(lengths)]
        keys = [hashlib.sha256(bytes_of(row)).digest()[:16] for row in rows]
        records = dict(self._store.read(keys))
        states = torch.zeros(*ids.shape, self._stack.width, dtype=self._dtype)
        for number, (key, row) in enumerate(zip(keys, rows, strict=True)):
            if key not in records:
                records[key] = self._compute(row.to(batch.ids.device))
                self._store.write({key: records[key]})
            stored = torch.frombuffer(bytearray(records[key]), dtype=self._dtype)
            states[number, : lengths[number]] = stored.view(lengths[number], -1)
        return self.layers, states.to(batch.ids.device, next(self._stack.model.parameters()).dtype)

    def _compute(self, row: Tensor) -> bytes:
        """row: (2, tokens) the ids and the token types of one window"""
        alone = Batch.of_tokens({"input_ids": row[:1], "token_type_ids": row[1:]})
        states = self._stack.run_layers(self._stack.embed(alone), alone, 0, self.layers)
        return bytes(bytes_of(states.to(self._dtype)))
