"""The one place where given settings meet those of a stored model. Both are plain values."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from isdg.config import (
    DEFAULT_BACKBONE,
    STORED_GROUPS,
    EncoderConfig,
    InputConfig,
    LoraConfig,
    Syntax,
    encoder_config,
    encoder_keys,
    group_of,
    with_defaults,
    with_syntax_named,
)
from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.models.settings import without_path
from isdg.models.stored import StoredModel

log = logging.getLogger(__name__)

Settings = Mapping[str, Any]
"""A config's `model`, or a part of it."""
Use = Literal["load", "continue", "backbone"]
"""What is done with the stored model.

load:     it is tested, resumed or asked, so its own settings stand
continue: a new fit starts from it, with its settings but for those that are given
backbone: the same, but nothing of its training is kept, and without syntax it gains the default
"""

_PARTS = {"none": set(), "early": {"early"}, "isdg": {"encoder"}, "both": {"early", "encoder"}}
_UNTRAINED = {"backbone": DEFAULT_BACKBONE, "syntax": "none"}
_LR, _LORA_LR, _NEW_LR = 3e-5, 4e-4, 5e-4


class Difference(NamedTuple):
    key: str
    stored: Any
    given: Any

    def __str__(self) -> str:
        return f"model.{self.key} is {self.stored}, not {self.given}"


def resolve_settings(given: Settings, stored: StoredModel | None, use: Use) -> dict[str, Any]:
    """The settings of the model that is built, with nothing left to `auto`.

    given: only what the user set, with the class's name in place of a `custom_encoder`
    """
    old = stored.settings if stored else with_defaults(_UNTRAINED)
    reader = old["reader"] if stored else given.get("reader", old["reader"])
    named, is_whole = given.get("syntax"), isinstance(given.get("encoder"), EncoderConfig)
    given = _checked(given, reader)
    if use == "load":
        assert stored is not None
        if named not in (None, old["syntax"]):
            raise IsdgError(
                f"{stored.name} has model.syntax {old['syntax']}, not {named}. Leave that setting "
                "out, or train the other model: --init_from starts it from these weights."
            )
        _check_parts(given, given.get("syntax", old["syntax"]), old["custom_encoder"])
        _check_custom_encoder(given, stored)
        return _without_auto(old, new=set(), has_head=True)

    gains_default = use == "backbone" and old["syntax"] == "none" and reader == "transformer"
    syntax = given.get("syntax") or ("isdg" if gains_default else old["syntax"])
    _check_parts(given, syntax, given.get("custom_encoder"))
    if is_whole:  # so its defaults are given too, for the parts that the model has
        keys = encoder_keys(syntax, custom_encoder=bool(given.get("custom_encoder")))
        defaults = {key: getattr(EncoderConfig, key) for key in keys - {"early_layer"}}
        given["encoder"] = defaults | given["encoder"]
    settings = _merged(old, given, syntax, use)
    if stored:
        _check_start(given, syntax, stored, use)
        if use == "continue":
            settings["backbone"] = old["backbone"]
    new = _PARTS[syntax] - _PARTS[old["syntax"]]
    settings = _without_auto(with_defaults(settings), new, bool(stored and stored.has_head))
    _check_whole(settings)
    if stored and stored.has_head and "head" in new_parts(settings, stored):
        log.warning(
            "warning: model.encoder.fusion is `replace`, so the trained span head of %s is "
            "discarded. `--model.encoder.fusion gated` keeps it.",
            stored.name,
        )
    return settings


def _merged(old: Settings, given: Settings, syntax: str, use: Use) -> dict[str, Any]:
    """The given settings over the stored ones, without stored values that would no longer suit."""
    kept = {name: dict(old[name]) for name in STORED_GROUPS}
    rank = given.get("lora", {}).get("rank", old["lora"]["rank"])
    afresh = ["lora", "loss", "optimizer"] if use == "backbone" else [] if rank else ["lora"]
    kept |= {name: asdict(STORED_GROUPS[name]()) for name in afresh}
    if bool(rank) != bool(old["lora"]["rank"]):
        kept["optimizer"] |= {"lr": "auto", "new_lr": "auto"}
    if syntax != old["syntax"]:
        kept["optimizer"]["new_lr"] = "auto"
    window, inputs = given.get("inputs", {}).get("window"), old["inputs"]
    if window and inputs["step"] > InputConfig.step:  # a reader's long step follows the window
        kept["inputs"]["step"] = max(inputs["step"] * window // inputs["window"], 1)
    groups = {name: kept[name] | given.get(name, {}) for name in STORED_GROUPS}
    if groups["encoder"].get("fusion") == "auto":
        groups["encoder"]["fusion"] = old["encoder"].get("fusion", "auto")
    return {**old, **given, **groups, "syntax": syntax}


def encoder_name(custom_encoder: object | None) -> str | None:
    """What the settings hold of a custom encoder: the name of its class."""
    return None if custom_encoder is None else type(custom_encoder).__name__


def new_parts(settings: Settings, stored: StoredModel) -> set[str]:
    """The modules of the network for which the stored model has no weights."""
    old, encoder = stored.settings, settings["encoder"]
    new = _PARTS[settings["syntax"]] - _PARTS[old["syntax"]]
    if not stored.has_head or ("encoder" in new and encoder["fusion"] == "replace"):
        new.add("head")
    if encoder["entities"] and not old["encoder"]["entities"]:
        new.add("entities")
    return new


def differences(given: Settings, stored: StoredModel) -> list[Difference]:
    """The given settings that the stored model contradicts. `auto` agrees with any value."""
    ours = dict(_flat(_checked(given, stored.settings["reader"])))
    if "backbone_config" in given:  # for which None is a value
        ours["backbone_config"] = given["backbone_config"]
    if (backbone := ours.get("backbone")) and (
        stored.settings["reader"] == "documentqa"  # which has none
        or without_path(backbone) == stored.settings["backbone"]  # as an export keeps it
        or Path(backbone).expanduser().resolve() in [base.folder for base in stored.bases]
    ):
        del ours["backbone"]
    return [
        Difference(key, value, ours[key])
        for key, value in _flat(stored.settings)
        if ours.get(key, value) not in (value, "auto") and value != "auto"
    ]


def _checked(given: Settings, reader: str) -> dict[str, Any]:
    """The settings without those that are None, and with each group as a dict of typed values."""
    if reader not in ("transformer", "documentqa"):
        raise IsdgError("model.reader must be transformer or documentqa.")
    checked = {name: value for name, value in given.items() if value is not None}
    if checked.get("syntax", "none") not in get_args(Syntax):
        raise IsdgError(f"model.syntax must be one of {', '.join(get_args(Syntax))}.")
    for name in STORED_GROUPS.keys() & checked.keys():
        group = checked[name]
        values = vars(group_of(STORED_GROUPS[name], group, name))
        if isinstance(group, EncoderConfig):  # it has fields for parts that the model may lack
            group = {key: x for key, x in values.items() if x != getattr(EncoderConfig, key)}
        keys = group if isinstance(group, Mapping) else values
        checked[name] = {key: values[key] for key in keys}
    migrated = with_syntax_named({"reader": reader} | checked)
    return {name: migrated[name] for name in migrated if name != "reader" or name in checked}


def _check_parts(given: Settings, syntax: str, custom_encoder: str | None) -> None:
    """Refuse a setting for a part that the model lacks."""
    if given.get("custom_encoder") and "encoder" not in _PARTS[syntax]:
        raise IsdgError(
            "model.custom_encoder takes the place of the ISDG encoder, which model.syntax "
            f"{syntax} does not have. Set model.syntax to isdg or both."
        )
    encoder = given.get("encoder", {})
    for key in encoder.keys() - encoder_keys(syntax):
        part = "early" if key == "early_layer" else "isdg"
        if key == "early_layer" and encoder[key] is None:
            remedy = "Leave it out, and name the model with model.syntax"
        else:
            remedy = f"Leave it out, or set model.syntax to {part} or both"
        raise IsdgError(
            f"model.encoder.{key} is a setting of "
            f"{'early syntax' if part == 'early' else 'the ISDG encoder'}, which model.syntax "
            f"{syntax} does not have. {remedy}."
        )
    for key in encoder.keys() - encoder_keys(syntax, custom_encoder=bool(custom_encoder)):
        raise IsdgError(
            f"model.encoder.{key} is a setting of the ISDG encoder, and model.custom_encoder "
            f"takes its place in model.syntax {syntax}. Leave it out."
        )
    if encoder.get("early_layer", 0) is None:
        raise IsdgError(
            f"model.syntax {syntax} has early syntax, so model.encoder.early_layer cannot be null. "
            "Leave it out, or name another model.syntax."
        )


def _check_custom_encoder(given: Settings, stored: StoredModel) -> None:
    ours, theirs = given.get("custom_encoder"), stored.settings["custom_encoder"]
    if ours and ours != theirs:
        raise IsdgError(
            f"{stored.name} was not trained with the encoder {ours}. "
            + (f"Pass an instance of {quoted(theirs)}." if theirs else "Leave out custom_encoder.")
        )


def _check_start(given: Settings, syntax: str, stored: StoredModel, use: Use) -> None:
    """A new fit may add parts to the stored model, but neither drop nor move any."""
    old = stored.settings
    if _PARTS[old["syntax"]] - _PARTS[syntax]:
        raise IsdgError(
            f"{stored.name} has model.syntax {old['syntax']}, and {syntax} would drop trained "
            "layers. Leave that setting out, name `both`, or start from another model."
        )
    if "encoder" in _PARTS[old["syntax"]]:
        _check_custom_encoder(given, stored)
    fixed = {"reader", "encoder.early_layer", *(["backbone"] if use == "continue" else [])}
    for one in differences(given, stored):
        if one.key in fixed:
            raise IsdgError(
                f"in {stored.name}, {one}. Leave that setting out, or start from another model."
            )


def _check_whole(settings: Settings) -> None:
    encoder, optimizer = encoder_config(settings), settings["optimizer"]
    if "encoder" in _PARTS[settings["syntax"]] and not (
        encoder.has_layers or encoder.fusion == "gated"
    ):
        raise IsdgError(
            "these settings leave nothing of the ISDG encoder. Leave them out, and set "
            "model.syntax to none or early."
        )
    adapts = (
        optimizer["freeze_embeddings"] or optimizer["freeze_layers"] or settings["lora"]["rank"]
    )
    if settings["reader"] == "documentqa" and (adapts or settings["syntax"] != "none"):
        raise IsdgError(
            "DocumentQA has no backbone and reads no syntax, and its word vectors never change. "
            "Leave out model.syntax, model.lora, model.optimizer.freeze_embeddings and "
            "freeze_layers."
        )
    if settings["lora"] != asdict(LoraConfig()) and not settings["lora"]["rank"]:
        raise IsdgError("model.lora has settings but no rank. Add one, as --model.lora.rank 16.")


def _without_auto(settings: Settings, new: set[str], has_head: bool) -> dict[str, Any]:
    """Replace each `auto`, given which parts are `new` and whether a trained head is at hand."""
    encoder, optimizer = dict(settings["encoder"]), dict(settings["optimizer"])
    if encoder.get("fusion") == "auto":
        encoder["fusion"] = "gated" if has_head and "encoder" in new else "replace"
    if encoder.get("early_layer", 0) is None:
        encoder["early_layer"] = "middle"
    if optimizer["lr"] == "auto":
        optimizer["lr"] = _LORA_LR if settings["lora"]["rank"] else _LR
    if optimizer["new_lr"] == "auto":  # the paper's models train all their layers at one rate
        hard = encoder.get("local_layers", 1) > 0 and encoder.get("mask", "hard") == "hard"
        faster = "early" in new or ("encoder" in new and hard)
        adam = optimizer["algorithm"] == "adamw"
        optimizer["new_lr"] = max(optimizer["lr"], _NEW_LR) if faster and adam else None
    return {**settings, "encoder": encoder, "optimizer": optimizer}


def _flat(settings: Settings) -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if name in STORED_GROUPS:
            for key, item in value.items():
                yield f"{name}.{key}", list(item) if isinstance(item, tuple) else item
        else:
            yield name, value
