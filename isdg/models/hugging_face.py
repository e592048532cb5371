"""Reading a published Hugging Face model, and writing a model without added layers as one."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from safetensors.torch import load_file
from torch import Tensor, nn

from isdg.config import NO_LAYERS, InputConfig
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.models.architectures import TransformerArchitecture
from isdg.models.finding import ADAPTER_CONFIG, TOKENIZER_FILES, find_model
from isdg.nn.backbone import Backbone, encoder_class, loading, with_weights, without_pooler
from isdg.nn.backbone_files import sanitized
from isdg.nn.batch import Batch

_UNANSWERABLE = {
    "Who built the bridge?": "It rained all day.",
    "When was she born?": "Otters eat crabs and mussels.",
    "How many goals did he score?": "The soup is cold.",
}
_HEAD = {"qa_outputs": "head"}
_MODERNBERT_HEAD = {"head": "transform", "classifier": "head"}
"""What `SpanModel` calls each module that Transformers puts on top of the encoder."""


class Published(NamedTuple):
    """Transformers' own model with its published weights.

    has_head: whether those include a span head, of whatever kind
    """

    backbone: Backbone
    model: Any
    has_head: bool

    @classmethod
    def read(cls, backbone: Backbone, folder: Path, *, as_reader: bool = False) -> "Published":
        if (folder / ADAPTER_CONFIG).exists():  # Transformers would load it, unchecked
            raise IsdgError(
                f"{folder} is needed as a base, and holds an adapter too. Move the adapter's "
                "files to a folder of their own."
            )
        config = backbone.config
        reads = as_reader or may_have_head(backbone)
        with_top = reads or config.model_type == "modernbert"  # its `head` is pretrained too
        kind = transformers.AutoModelForQuestionAnswering if with_top else encoder_class(config)
        with loading(backbone.name):
            model, report = kind.from_pretrained(
                folder,
                config=config,
                dtype=torch.float32,
                output_loading_info=True,
                trust_remote_code=False,
                weights_only=True,
            )
        missing = sorted(key for key in report["missing_keys"] if "pooler" not in key)
        encoder = f"{model.base_model_prefix}." if with_top else ""
        if lacking := [key for key in missing if key.startswith(encoder)]:
            raise IsdgError(
                f"{backbone.name} has no weights for {len(lacking)} of its tensors, such as "
                f"{lacking[0]}. Fetch it again, or choose another model."
            )
        without_pooler(model.base_model)
        return cls(backbone, model.eval(), reads and not missing)

    @classmethod
    def read_adapter(cls, name: str, folder: Path) -> "Published":
        """The base that a PEFT adapter names, with the adapter merged into it."""
        import peft

        with loading(name):
            settings = json.loads((folder / ADAPTER_CONFIG).read_bytes())
            base_name = settings["base_model_name_or_path"] or ""
            # `megatron_config` would make peft import a module that the file names.
            if settings["peft_type"] != "LORA" or settings.get("megatron_config"):
                raise IsdgError(
                    f"{name} is no plain LoRA adapter. Merge it with peft's `merge_and_unload`, "
                    "and give the folder that you save that in."
                )
            if (task := settings.get("task_type")) not in (None, "QUESTION_ANS"):
                raise IsdgError(
                    f"{name} is an adapter for {printable(task)}. Choose one that answers."
                )
        try:
            base_folder = find_model(base_name, revision=settings.get("revision"))
        except IsdgError as error:
            raise IsdgError(f"the adapter {name} needs its base model: {error}") from error
        base = cls.read(read_backbone(name, base_folder), base_folder, as_reader=True)
        with loading(name):
            names = load_file(folder / "adapter_model.safetensors")
            adapted = peft.PeftModel.from_pretrained(base.model, folder, torch_device="cpu")
            model = adapted.merge_and_unload()
        *_, last = _top_names(base.backbone)
        brings_head = any(key.endswith(f"{last}.weight") for key in names)
        return cls(base.backbone, model.eval(), base.has_head or brings_head)

    @property
    def weights(self) -> dict[str, Tensor]:
        """The weights by their names in `SpanModel`."""
        model = self.model
        weights = dict(model.base_model.state_dict(prefix="backbone."))
        for theirs, ours in _top_names(self.backbone).items():
            if isinstance(module := getattr(model, theirs, None), nn.Module):
                weights |= module.state_dict(prefix=f"{ours}.")
        return weights

    @property
    def inputs(self) -> InputConfig:
        """Windows of 384 subtokens overlap by about 128, as in Transformers' examples."""
        backbone = self.backbone
        window = min(InputConfig.window, backbone.positions, backbone.tokenizer.model_max_length)
        question = min(InputConfig.question_length, window // 4)
        return InputConfig(window=window, step=window * 5 // 8, question_length=question)

    @torch.no_grad()
    def answers_as_span_model(self) -> bool:
        """Some classes do more than their weights show: Longformer marks the question, for one."""
        pair = self.backbone.tokenizer("a", "b c", return_tensors="pt")
        architecture = TransformerArchitecture(self.backbone, InputConfig(), NO_LAYERS)
        try:
            network = architecture.network(self.weights).eval()
            ours = network(Batch.of_tokens(pair))
            return torch.allclose(ours, self._logits(pair), atol=1e-4)
        except (ValueError, TypeError, AttributeError, RuntimeError):  # it wants an image, say
            return False

    @torch.no_grad()
    def abstains(self) -> bool:
        """Whether the null position wins on questions that plainly have no answer.

        No config tells SQuAD 2 from SQuAD 1, whose models know the null only from long contexts.
        """
        pairs: Any = self.backbone.tokenizer(
            [*_UNANSWERABLE.items()],
            padding=True,
            padding_side="right",
            truncation=True,
            max_length=self.inputs.window,
            return_tensors="pt",
        )
        starts, ends = self._logits(pairs).unbind(-1)
        outside = torch.tensor(
            [[text != 1 for text in one.sequence_ids] for one in pairs.encodings]
        )
        best_start = starts.masked_fill(outside, -torch.inf).cummax(1).values
        best = (best_start + ends.masked_fill(outside, -torch.inf)).amax(1)
        return int((starts[:, 0] + ends[:, 0] > best).sum()) > len(_UNANSWERABLE) / 2

    def _logits(self, pairs: Mapping[str, Tensor]) -> Tensor:
        """pairs: (windows, tokens) each, from the tokeniser; returns: (windows, tokens, 2)"""
        typed = getattr(self.backbone.config, "type_vocab_size", 2) > 1
        inputs = {name: ids for name, ids in pairs.items() if typed or name != "token_type_ids"}
        output = self.model.eval()(**inputs, return_dict=True)
        return torch.stack([output.start_logits, output.end_logits], -1)


def may_have_head(backbone: Backbone) -> bool:
    """Whether its config leaves room for a span head. T5's is on the decoder, which is not used."""
    names = backbone.config.architectures
    named = not names or any(name.endswith("ForQuestionAnswering") for name in names)
    known = type(backbone.config) in transformers.MODEL_FOR_QUESTION_ANSWERING_MAPPING
    return named and known and not backbone.is_t5


def read_backbone(name: str, folder: Path) -> Backbone:
    """Read a copy of the folder's config and tokeniser, without the unsafe keys."""
    with tempfile.TemporaryDirectory() as copy:
        try:
            config = json.loads((folder / "config.json").read_bytes())
            if config.get("quantization_config"):
                raise IsdgError(f"{name} is quantised. Choose the model that it was made from.")
            if config.get("model_type") not in transformers.CONFIG_MAPPING:
                raise IsdgError(
                    f"Transformers does not know the architecture of {name}, and isdg never runs "
                    "a model's own code. Upgrade transformers, or choose another model."
                )
            for file in filter(
                Path.is_file, map(folder.joinpath, ("config.json", *TOKENIZER_FILES))
            ):
                if file.suffix == ".json" and file.name != "tokenizer.json":
                    text = sanitized(file.name, file.read_text("utf-8"))
                    Path(copy, file.name).write_text(text, "utf-8")
                else:
                    shutil.copyfile(file, Path(copy, file.name))
            return Backbone.find(name, folder=copy)
        except IsdgError:
            raise
        except Exception as error:  # Transformers and tokenizers raise all kinds
            raise IsdgError(
                f"the config or tokeniser of {name} is missing or damaged. Fetch the model again."
            ) from error


def converted(
    backbone: Backbone, weights: Mapping[str, Tensor]
) -> tuple[str, dict[str, Tensor]] | None:
    """Transformers' class that computes what these weights do, and their names there, if any does.

    No class does where the weights include those of syntax or entities.
    """
    kinds = transformers.MODEL_FOR_QUESTION_ANSWERING_MAPPING
    if backbone.stitch or backbone.is_t5 or type(backbone.config) not in kinds:
        return None
    kind: Any = kinds[type(backbone.config)]
    names = {ours: theirs for theirs, ours in _top_names(backbone).items()}
    names["backbone"] = kind.base_model_prefix
    try:
        renamed = _renamed(weights, names.__getitem__)
        model = Published(backbone, with_weights(kind, backbone.config, renamed), has_head=True)
    except (KeyError, RuntimeError):
        return None
    return (kind.__name__, renamed) if model.answers_as_span_model() else None


def under_own_names(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Undo the names of `converted`. Other weights keep their names."""
    for last, top in (("qa_outputs", _HEAD), ("classifier", _MODERNBERT_HEAD)):
        if f"{last}.weight" in weights:
            return _renamed(weights, lambda first, top=top: top.get(first, "backbone"))
    return dict(weights)


def _top_names(backbone: Backbone) -> dict[str, str]:
    return _MODERNBERT_HEAD if backbone.config.model_type == "modernbert" else _HEAD


def _renamed(weights: Mapping[str, Tensor], rename: Any) -> dict[str, Tensor]:
    """Rename each weight's top-level module by the function `rename`."""
    parts = {name: name.split(".", 1) for name in weights}
    return {f"{rename(first)}.{rest}": weights[name] for name, (first, rest) in parts.items()}
