"""A backbone's config and tokeniser, and the encoder that they describe."""

import copy
import inspect
import json
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from tokenizers import Tokenizer, models
from torch import Tensor, nn
from transformers import PretrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

from isdg.core.errors import IsdgError
from isdg.core.quiet import quiet_transformers
from isdg.nn.backbone_files import STITCH_FILE, TOKENIZER, is_unsafe_key, sanitized
from isdg.nn.layers import BERT_LIKE, Stack
from isdg.nn.stitched import Stitch, Stitched

_ATTENTION = ("eager", "sdpa")  # any other name would be fetched and run


@dataclass(frozen=True)
class Backbone:
    """A pretrained encoder's name, config and tokeniser, without its weights.

    stitch: the upper half of a stitched backbone, whose `config` is then that of the lower half
    """

    name: str
    config: PretrainedConfig
    tokenizer: PreTrainedTokenizerBase
    stitch: Stitch | None = None

    @classmethod
    def find(cls, name: str, *, folder: str | None = None) -> "Backbone":
        """A published backbone, by its name on the Hugging Face Hub or by its folder."""
        with loading(name):
            config = transformers.AutoConfig.from_pretrained(
                folder or name, trust_remote_code=False, return_dict=True
            )
            tokenizer = _tokenizer(name, folder or name, config)
        names = tokenizer.model_input_names
        if getattr(config, "type_vocab_size", 0) > 1 and "token_type_ids" not in names:
            # The stored tokeniser keeps this, so a model reads the types that it was trained on.
            names = [*names, "token_type_ids"]
            tokenizer.model_input_names = tokenizer.init_kwargs["model_input_names"] = names
        return cls(name, config, tokenizer)

    @classmethod
    def from_files(
        cls, name: str, files: Mapping[str, str], tokenizer: PreTrainedTokenizerBase | None = None
    ) -> "Backbone":
        """A stored backbone. tokenizer: its base's, where the files hold none"""
        with tempfile.TemporaryDirectory() as folder, quiet_transformers():
            try:
                for file in ("config.json", *(TOKENIZER if tokenizer is None else ())):
                    Path(folder, file).write_text(sanitized(file, files[file]), encoding="utf-8")
                config = transformers.AutoConfig.from_pretrained(
                    folder, trust_remote_code=False, return_dict=True
                )
                stitch = _read_stitch(files[STITCH_FILE]) if STITCH_FILE in files else None
                return cls(name, config, tokenizer or _tokenizer(name, folder, config), stitch)
            except Exception as error:  # Transformers and tokenizers raise all kinds
                raise IsdgError(
                    f"the stored config or tokeniser of {name} is damaged. Copy the model again."
                ) from error

    def with_config(self, values: Mapping[str, Any] | None) -> "Backbone":
        """A copy with these values in its config; if it is stitched, in each that has the key."""
        if not values:
            return self
        new = replace(self, config=copy.deepcopy(self.config), stitch=copy.deepcopy(self.stitch))
        for key, value in values.items():
            attention = key == "_attn_implementation" and value in _ATTENTION
            configs = [
                config
                for config in (new.config, *([new.stitch.upper] if new.stitch else []))
                if attention
                or (key in (*config.to_dict(), *config.attribute_map) and not is_unsafe_key(key))
            ]
            if not configs:
                raise IsdgError(
                    f"model.backbone_config sets {key!r}, which {self.name} does not have. "
                    "Use the keys of its config.json."
                )
            for config in configs:
                setattr(config, key, value)
        return new

    @property
    def config_files(self) -> dict[str, str]:
        files = {"config.json": self.config.to_json_string()}
        if stitch := self.stitch:
            upper = json.loads(stitch.upper.to_json_string())
            files[STITCH_FILE] = json.dumps(vars(stitch) | {"upper": upper})
        return {name: sanitized(name, text) for name, text in files.items()}

    @cached_property
    def tokenizer_files(self) -> dict[str, str]:
        with tempfile.TemporaryDirectory() as folder:
            self.tokenizer.save_pretrained(folder)
            return {one: sanitized(one, Path(folder, one).read_text("utf-8")) for one in TOKENIZER}

    @property
    def positions(self) -> int:
        """The longest window that it can read."""
        positions = getattr(self.config, "max_position_embeddings", 0)
        if positions <= 0:  # they are relative
            return sys.maxsize
        after_padding = re.search("roberta|camembert|mpnet|longformer", self.config.model_type)
        return positions - (self.padding_id + 1 if after_padding else 0)

    def check_window(self, window: int) -> None:
        if window > self.positions:
            raise IsdgError(
                f"{self.name} reads at most {self.positions} subtokens. Lower model.inputs.window."
            )

    @property
    def is_t5(self) -> bool:
        return "t5" in self.config.model_type

    @property
    def overflows_in_float16(self) -> bool:
        return self.is_t5

    @property
    def padding_id(self) -> int:
        return self.tokenizer.pad_token_id or 0

    def model(self, weights: Mapping[str, Tensor]) -> nn.Module:
        """The encoder around these very tensors. A `RuntimeError` says that some are missing."""
        if (stitch := self.stitch) is None:
            return with_weights(encoder_class(self.config), self.config, weights).train()
        lower = with_weights(encoder_class(self.config), self.config, under("lower", weights))
        with torch.device("meta"):
            upper = encoder_class(stitch.upper)._from_config(stitch.upper)
        model = Stitched(lower, Stack(upper).layers, stitch)
        for part in ("map", "upper"):
            model.get_submodule(part).load_state_dict(under(part, weights), assign=True)
        return model.float().train()


def encoder_class(config: PretrainedConfig) -> Any:
    # MODEL_MAPPING would add T5's decoder; the other does not know every encoder.
    kinds = transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
    if type(config) not in kinds:
        kinds = transformers.MODEL_MAPPING
    kind = kinds[type(config)]
    return kind[0] if isinstance(kind, tuple) else kind


def with_weights(kind: Any, config: PretrainedConfig, weights: Mapping[str, Tensor]) -> Any:
    """A model of Transformers around these very tensors. `RuntimeError` if some are missing."""
    pools = "add_pooling_layer" in inspect.signature(kind).parameters
    with quiet_transformers():
        model, report = kind.from_pretrained(
            None,
            config=config,
            state_dict=dict(weights),
            dtype=torch.float32,
            output_loading_info=True,
            **({"add_pooling_layer": False} if pools else {}),
        )
    if missing := [key for key in report["missing_keys"] if "pooler" not in key]:
        raise RuntimeError(f"there are no weights for {min(missing)}")
    return without_pooler(model)


def under(module: str, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The weights of one submodule, by their names within it."""
    prefix = f"{module}."
    return {name.removeprefix(prefix): x for name, x in weights.items() if name.startswith(prefix)}


def _tokenizer(name: str, source: str, config: PretrainedConfig) -> PreTrainedTokenizerBase:
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        source, config=config, trust_remote_code=False
    )
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise IsdgError(
            f"the backbone {name!r} has no tokeniser that gives character offsets. "
            "Choose one with a tokenizer.json."
        )
    _restore_normalizer(tokenizer.backend_tokenizer, source)
    return tokenizer


def _read_stitch(text: str) -> Stitch:
    stored = json.loads(sanitized(STITCH_FILE, text))
    if (family := stored["upper"]["model_type"]) not in BERT_LIKE:
        raise ValueError(f"{family} cannot be stitched")
    upper = transformers.CONFIG_MAPPING[family].from_dict(stored["upper"])
    return Stitch(upper, int(stored["tap"]), tuple(map(int, stored["special_ids"])))


def _restore_normalizer(loaded: Tokenizer, source: str) -> None:
    """Transformers 5.17 drops SentencePiece's own from DeBERTa's, so that `，` is unknown."""

    def is_sentencepieces(tokenizer: Tokenizer) -> bool:
        return (
            bool(tokenizer.normalizer) and b'"Precompiled"' in tokenizer.normalizer.__getstate__()
        )

    if isinstance(loaded.model, models.Unigram) and not is_sentencepieces(loaded):
        file = transformers.utils.cached_file(
            source, "tokenizer.json", _raise_exceptions_for_missing_entries=False
        )
        if file and is_sentencepieces(published := Tokenizer.from_file(file)):
            loaded.normalizer = published.normalizer


def without_pooler(model: PreTrainedModel) -> PreTrainedModel:
    """The pooler would never get a gradient."""
    if getattr(model, "pooler", None) is not None:
        model.pooler = None  # type: ignore[assignment]
    return model


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Silence the report on unused heads, and explain a failure."""
    try:
        with quiet_transformers():
            yield
    except UnpicklingError as error:
        raise IsdgError(
            f"the weights of {name} are damaged, or are a pickle with more than tensors in it, "
            "which isdg never runs. Choose a model that has safetensors."
        ) from error
    except (OSError, ValueError, LookupError, RuntimeError, EOFError, SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise IsdgError(
            f"cannot load the backbone {name!r}: {reason} Give the name of an encoder on the "
            "Hugging Face Hub, or a folder that holds one."
        ) from error
