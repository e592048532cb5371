"""The settings that a stored model brings. They are data: checked, and never imported or run."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any, get_args, get_type_hints

from isdg.config import STORED_GROUPS, Syntax, group_of, with_defaults
from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.parsing import AUTO, Parser

OWN_PARSER = "own"
"""What a model records of a parser that is the user's class."""

# Any other spaCy pipeline is a package or a folder, which names functions to call.
_HARMLESS = re.compile(
    r"auto|flat|universal(:.+)?|stanza(:[\w-]+)?"
    r"|spacy(:[a-z]{2}_(core|dep|ent)_(news|web|wiki)_(sm|md|lg|trf))?"
)


@dataclass(frozen=True, kw_only=True)
class DataDefaults:
    """What a model's training data was made with, and so what new data is, unless told otherwise.

    The values here are those of a model that recorded none.
    """

    parser: str = AUTO
    tagger: str = "spacy"
    paragraph_words: int = 400

    @classmethod
    def of(cls, parser: str | Parser, tagger: str, paragraph_words: int) -> "DataDefaults":
        name = parser if isinstance(parser, str) else parser.spec or OWN_PARSER
        return cls(parser=name, tagger=tagger, paragraph_words=paragraph_words)

    @classmethod
    def read(cls, stored: Mapping[str, Any] | None) -> "DataDefaults":
        return cls(**_checked(cls, stored or {}, "data"))

    def default_parser(self, *, new_text: bool = False) -> str:
        """Name the parser. A file of parses cannot serve `new_text`, which it does not hold."""
        if not self.parser.startswith("conllu"):
            return _harmless("parser", self.parser)
        return AUTO if new_text else self.parser

    def default_tagger(self) -> str:
        return _harmless("tagger", self.tagger)

    def without_paths(self) -> "DataDefaults":
        def short(name: str) -> str:
            kind, colon, argument = name.partition(":")
            return kind + colon + (argument and without_path(argument))

        return replace(self, parser=short(self.parser), tagger=short(self.tagger))


def without_path(name: str) -> str:
    """Shorten a folder's path to its name. A name on the Hub stays as it is."""
    if re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name) and not Path(name).exists():
        return name
    return PureWindowsPath(name).name  # which knows both kinds of slash


def model_settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A config's `model`, with the default of each setting that is newer than the file.

    A value of the wrong type is a `ValueError`, for the caller to report as damage.
    """
    settings = with_defaults({"backbone": "", **stored})
    plain = {"reader", "backbone", "backbone_config", "syntax", "custom_encoder"}
    if unknown := settings.keys() - plain - STORED_GROUPS.keys():
        raise _newer(unknown)
    if settings["reader"] not in ("transformer", "documentqa"):
        raise ValueError("its reader is unknown")
    if settings["syntax"] not in get_args(Syntax):
        raise ValueError("its syntax is unknown")
    if not isinstance(settings["custom_encoder"], str | None):
        raise ValueError("its custom_encoder is no name")
    if not isinstance(settings["backbone"], str):
        raise ValueError("its backbone has no name")
    overrides = settings.get("backbone_config")
    if not isinstance(overrides, dict | None) or '"class_path"' in json.dumps(overrides):
        raise ValueError("its backbone_config is not plain values")
    for name, kind in STORED_GROUPS.items():
        settings[name] = _checked(kind, settings[name], name)
    return settings


def no_answer_threshold(stored: object) -> float | None:
    if stored is None or (isinstance(stored, int | float) and 0 <= stored <= 1):
        return stored
    raise ValueError("its no-answer threshold is not between 0 and 1")


def _checked(kind: Any, values: Mapping[str, Any], name: str) -> dict[str, Any]:
    if unknown := values.keys() - get_type_hints(kind).keys():
        raise _newer(unknown)
    try:
        typed = dict(vars(group_of(kind, values, name)))
    except (IsdgError, OverflowError) as error:
        raise ValueError(str(error)) from None
    if any(isinstance(value, str) and value != typed[key] for key, value in values.items()):
        raise ValueError(f"its {name} has a number written as text")  # as only a config may
    return {key: typed[key] for key in values}


def _harmless(role: str, name: str) -> str:
    if not _HARMLESS.fullmatch(name):
        which = "of its owner's" if name == OWN_PARSER else quoted(name)
        raise IsdgError(
            f"this model was trained with a {role} {which}, and a stored model never decides "
            f"what code runs. Name the {role} yourself: as data.{role} in a run, --{role} to "
            f"`isdg answer`, or {role}= to `isdg.load`."
        )
    return name


def _newer(names: set[str]) -> IsdgError:
    return IsdgError(f"{quoted(str(min(names)))} is a setting of a later release. Upgrade isdg.")
