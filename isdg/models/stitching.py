"""Making an English reader multilingual, by setting it on a multilingual encoder's lower layers."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import torch

from isdg.core.devices import usable_device
from isdg.core.digests import draw_sample, text_digest
from isdg.core.errors import IsdgError
from isdg.core.progress import progress
from isdg.core.schema import Example, Gold
from isdg.corpora import read_corpus
from isdg.corpora.unanswerable import unanswerable_copies
from isdg.evaluation.scoring import score_answer
from isdg.models.bases import as_half
from isdg.models.decoding import best_threshold
from isdg.models.exports import write_export
from isdg.models.finding import check_new_folder
from isdg.models.linear_map import Half, fit_map
from isdg.models.loading import read_model
from isdg.models.networks import used_weights
from isdg.models.reader import Reader
from isdg.models.stored import StoredModel, stored_files
from isdg.nn.backbone import Backbone, under
from isdg.nn.layers import BERT_LIKE, layers_of
from isdg.nn.stitched import Stitch

DEFAULT_ENCODER = "FacebookAI/xlm-roberta-base"
_HELD_OUT, _FEWEST_PASSAGES = 80, 10
_REFUSAL_COST = 10
"""A wrong refusal counts as this many missed ones, since no-answer scores rise outside English."""


@dataclass(frozen=True)
class Agreement:
    """How the stitched reader's answers compare with the English reader's, on held-out questions.

    same, f1:            the share of equal answers, and their mean F1, in percent
    no_answer_threshold: the refitted one, or None for a reader that always answers
    """

    questions: int
    same: float
    f1: float
    no_answer_threshold: float | None


def stitch(
    reader: str | Path,
    out: str | Path,
    data: str | Path,
    *,
    encoder: str | Path = DEFAULT_ENCODER,
    questions: int = 500,
    encoder_layers: int | None = None,
    reader_layers: int | None = None,
    device: str | torch.device | None = None,
) -> Agreement:
    """Write a model that answers as `reader` does, in the languages of `encoder`.

    Args:
        reader: An English reader: any model that `isdg.load` takes.
        out: A new folder for the result.
        data: A file of English questions with their contexts. It needs no answers.
        encoder: The multilingual encoder that becomes the lower half.
        questions: How many of the questions the map is fitted on.
        encoder_layers: How many of the encoder's lowest layers are kept; by default two thirds.
        reader_layers: How many of the reader's top layers are kept; by default two thirds.
        device: By default a GPU if there is one.
    """
    out, device = Path(out).expanduser().resolve(), usable_device(device)
    check_new_folder(out)
    fitted, held = _split(read_corpus(data).examples, questions)
    upper, lower = read_model(reader), read_model(encoder, needs_head=False)
    model = _stitched(lower, upper, fitted, encoder_layers, reader_layers, device)
    agreement = _compare(model, upper, held, device)
    model = replace(model, no_answer_threshold=agreement.no_answer_threshold)
    write_export(model, out, whole=False)
    return agreement


def _split(examples: Sequence[Example], count: int) -> tuple[list[Example], list[Example]]:
    """Questions to fit on and questions to compare on, from as many passages as there are."""
    passages: dict[str, list[Example]] = {}
    for one in examples:
        if len(one.contexts) == 1:
            passages.setdefault(text_digest(one.contexts[0]), []).append(one)
    if len(passages) < _FEWEST_PASSAGES or count < 1:
        raise IsdgError(
            f"stitching needs questions about at least {_FEWEST_PASSAGES} passages, and the data "
            f"has {len(passages)}. Give more; several hundred are best."
        )
    order = [passages[key] for key in draw_sample(passages, len(passages), seed=0)]
    held = min(_HELD_OUT, len(order) // 5)

    def in_turns(part: list[list[Example]]) -> list[Example]:
        return [one for one in chain.from_iterable(zip_longest(*part)) if one]

    return in_turns(order[held:])[:count], in_turns(order[:held])[:_HELD_OUT]


def _stitched(
    lower: StoredModel,
    upper: StoredModel,
    examples: Sequence[Example],
    lower_layers: int | None,
    upper_layers: int | None,
    device: torch.device,
) -> StoredModel:
    below, above = _suitable(lower, "encoder"), _suitable(upper, "reader")
    lower_layers = _kept(below, lower_layers, "encoder_layers")
    skipped = above.config.num_hidden_layers - _kept(above, upper_layers, "reader_layers")
    backbone = _joined(below, above, lower_layers, skipped)
    settings = _settings(upper, backbone, skipped)

    theirs = used_weights(upper)
    halves = [as_half(lower.weights(), "lower"), as_half(theirs, "upper", skipped)]
    shape = (above.config.hidden_size, 2 * below.config.hidden_size)
    unfitted = {
        "backbone.map.weight": torch.zeros(shape),
        "backbone.map.bias": torch.zeros(shape[0]),
    }
    joined = backbone.model(under("backbone", halves[0] | halves[1] | unfitted))
    original = above.model(under("backbone", theirs))
    window = settings["inputs"]["window"]
    fitted = fit_map(
        progress("Fitting the map", examples, unit="questions"),
        Half(layers_of(joined.eval().to(device)), below.tokenizer, window),
        Half(layers_of(original.eval().to(device)), above.tokenizer, window),
        skipped,
    )

    # A half that is just a published model stays with its base. Any other is stored whole.
    own = {name: x for name, x in theirs.items() if not name.startswith(("backbone.", "head."))}
    own |= dict(zip(unfitted, fitted, strict=True))
    used, bases = joined.state_dict(prefix="backbone."), []
    for source, half, weights in zip((lower, upper), ("lower", "upper"), halves, strict=True):
        if source.own_weights:
            own |= {name: x for name, x in weights.items() if name in used or half == "upper"}
        else:
            first = skipped if half == "upper" else 0
            bases.append(replace(source.bases[0], half=half, first_layer=first))  # type: ignore[arg-type]
    return StoredModel(
        name=backbone.name,
        settings=settings,
        files=stored_files(backbone, tuple(bases)),
        own_weights=own,
        bases=tuple(bases),
        data=upper.data,
    )


def _suitable(model: StoredModel, role: str) -> Backbone:
    backbone, settings = model.backbone, model.settings
    if backbone is None or backbone.stitch or backbone.config.model_type not in BERT_LIKE:
        raise IsdgError(
            f"{model.name} cannot be the {role} of a stitched model. Choose one of the families "
            f"{', '.join(BERT_LIKE)}, which is not stitched already."
        )
    if role == "reader" and (settings["encoder"]["entities"] or settings["custom_encoder"]):
        raise IsdgError(
            f"{model.name} reads entities or has a custom encoder, and cannot be stitched. Choose "
            "another reader."
        )
    return backbone


def _kept(backbone: Backbone, given: int | None, option: str) -> int:
    depth = backbone.config.num_hidden_layers
    if given is not None and not 1 <= given <= depth:
        raise IsdgError(f"{backbone.name} has {depth} layers. Set {option} between 1 and that.")
    return given or depth - depth // 3


def _joined(below: Backbone, above: Backbone, lower_layers: int, skipped: int) -> Backbone:
    lower, upper = copy.deepcopy(below.config), copy.deepcopy(above.config)
    lower.num_hidden_layers, lower.architectures = lower_layers, None
    upper.num_hidden_layers -= skipped
    special = set(below.tokenizer.all_special_ids) - {below.tokenizer.unk_token_id}
    seam = Stitch(upper, tap=lower_layers * 3 // 4, special_ids=tuple(sorted(special)))
    name = "+".join(Path(one.name).name for one in (below, above))
    return Backbone(name, lower, below.tokenizer, seam)


def _settings(reader: StoredModel, backbone: Backbone, skipped: int) -> dict[str, Any]:
    """The reader's settings, with any early syntax at the same place among its layers."""
    given, encoder = reader.settings, dict(reader.settings["encoder"])
    backbone.check_window(given["inputs"]["window"])
    if (early := encoder.get("early_layer")) is not None:
        assert backbone.stitch is not None
        depth = skipped + backbone.stitch.upper.num_hidden_layers
        if (early := depth // 2 if early == "middle" else early) < skipped:
            raise IsdgError(
                f"the early syntax of {reader.name} enters below the layers that are kept. Set "
                f"reader_layers to {depth - early} or more."
            )
        encoder["early_layer"] = early - skipped + backbone.config.num_hidden_layers
    own = {"backbone": backbone.name, "backbone_config": None, "encoder": encoder}
    return given | own | {"lora": {"rank": 0, "alpha": None, "dropout": 0.0}}


def _compare(
    stitched: StoredModel, original: StoredModel, held: list[Example], device: torch.device
) -> Agreement:
    """The English reader's answers stand in for labels, also for refitting the threshold."""
    threshold = original.no_answer_threshold
    asked = held + ([] if threshold is None else unanswerable_copies(held, len(held) // 4))
    texts = [one.question for one in asked], [one.contexts[0] for one in asked]
    expected = [best.text for [best] in Reader(original, device=device)(*texts)]
    # At a threshold of 0 the no-answer score comes first, and then the best span.
    found = Reader(stitched, device=device, no_answer_threshold=0)(*texts, top_k=2)
    no_answer = np.array([0 if answers[0].text else answers[0].score for answers in found])
    spans = [next((one.text for one in answers if one.text), "") for answers in found]
    if threshold is not None:
        gains = np.where([bool(text) for text in expected], _REFUSAL_COST, -1)
        threshold = best_threshold(no_answer, gains)
        spans = [x if score <= threshold else "" for x, score in zip(spans, no_answer, strict=True)]
    labelled = [
        replace(one, answers=(Gold(text, None),) if text else (), unanswerable=not text)
        for one, text in zip(held, expected, strict=False)
    ]
    scores = [
        score_answer(x, one, "unicode", "en") for x, one in zip(spans, labelled, strict=False)
    ]
    same, f1 = 100 * np.mean(scores, axis=0)
    return Agreement(len(held), float(same), float(f1), threshold)
