"""Find a language's Stanza models on disk without importing Stanza; download what is missing."""

import importlib.util
import json
import os
import runpy
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.core.files import atomic
from isdg.parsing.base import OTHER_PARSERS, PARSING, Job

_PARSER_STAGES = ("tokenize", "mwt", "pos", "lemma", "depparse")
_FINDING = threading.Lock()  # threads that miss the same model download it once


class NotListedError(IsdgError):
    """Stanza's list of models lacks the wanted ones, or cannot be fetched."""

    def __init__(self, message: str, reason: str = "Stanza has none") -> None:
        super().__init__(message)
        self.reason = reason


class Models(NamedTuple):
    """`lang` is Stanza's name for the language; `processors` maps each stage to its model."""

    folder: Path
    lang: str
    processors: dict[str, str]
    files: list[Path]

    @property
    def missing(self) -> list[Path]:
        return [file for file in self.files if not file.exists()]


@cache
def stanza_versions() -> tuple[str, str]:
    """The versions of the library and of the published models that go with it."""
    names = runpy.run_path(str(_version_file()))
    return names["__version__"], names["__resources_version__"]


def _version_file() -> Path:
    spec = importlib.util.find_spec("stanza")
    if spec is None or spec.origin is None:
        raise IsdgError(f"Stanza is not installed. Run `pip install stanza`. {OTHER_PARSERS}")
    return Path(spec.origin).with_name("_version.py")


def models_folder() -> Path:
    """Return `STANZA_RESOURCES_DIR`, or else the folder where Stanza itself keeps its models."""
    if chosen := os.environ.get("STANZA_RESOURCES_DIR"):
        return Path(chosen).expanduser()
    return platformdirs.user_cache_path("stanza", "StanfordNLP", stanza_versions()[1]) / "resources"


def find_models(
    lang: str, package: str | None, stages: Sequence[str] = _PARSER_STAGES, job: Job = PARSING
) -> Models:
    """Find a package's models. Only a missing file, or an outdated list, leads to a download.

    The list of models is then fetched afresh, since its checksums hold for one release of Stanza.
    A list without a `url` was written by the user, and is never replaced.
    """
    catalogue, package = models_folder() / "resources.json", package or "default"
    with _FINDING:
        with _reading(catalogue):
            resources = dict(json.loads(catalogue.read_bytes())) if catalogue.exists() else None
        models = _look_up(catalogue, resources or {}, lang, package, stages)
        if resources is None or (
            "url" in resources and (models.missing if models else _older_than_stanza(catalogue))
        ):
            try:
                resources = _download_catalogue(catalogue)
                if models := _look_up(catalogue, resources, lang, package, stages):
                    _download(models, resources)
            except Exception as error:  # from requests, the Hub's client or Stanza's checks
                message = (
                    f'cannot download Stanza\'s models for "{printable(lang)}" into '
                    f"{printable(catalogue.parent)} ({printable(error)}). Check the network, "
                    f"or set STANZA_RESOURCES_DIR to a folder that has them. {job.remedy}"
                )
                if resources is None:
                    raise NotListedError(message, "Stanza's models cannot be fetched") from error
                if models:
                    raise IsdgError(message) from error
    if not models:
        reason = f'{catalogue} lists no "{package}" Stanza {job.name} for it'
        raise NotListedError(str(job.impossible(lang, reason)))
    if models.missing:
        raise job.impossible(lang, f"{catalogue} lists {models.missing[0]}, which is not there")
    return models


def _older_than_stanza(catalogue: Path) -> bool:
    return catalogue.stat().st_mtime < _version_file().stat().st_mtime


def _download_catalogue(catalogue: Path) -> dict[str, Any]:
    """The old list stays until a new one has come whole."""
    from stanza.resources.common import download_resources_json

    with atomic(catalogue) as scratch:
        download_resources_json(resources_filepath=str(scratch))
        return dict(json.loads(scratch.read_bytes()))


def _download(models: Models, resources: dict[str, Any]) -> None:
    """Fetch each file that is missing or has another checksum.

    `stanza.download` would refuse an identity lemmatiser, and put names in lower case.
    """
    from stanza.resources.common import download_models

    for file in models.files:
        try:
            download_models(
                [[file.parent.name, file.stem]], resources, models.lang, str(models.folder)
            )
        except ValueError as error:
            if str(error).startswith("md5 for"):  # Stanza leaves a bad transfer in place
                file.unlink()
            raise


@contextmanager
def _reading(catalogue: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise IsdgError(
            f"cannot read Stanza's list of models, {printable(catalogue)} ({printable(error)}). "
            "Delete it to have it downloaded again."
        ) from error


def _look_up(
    catalogue: Path, resources: dict[str, Any], lang: str, package: str, stages: Sequence[str]
) -> Models | None:
    with _reading(catalogue):
        languages = {name: entry for name, entry in resources.items() if isinstance(entry, dict)}
        languages.setdefault("zh", {"alias": "zh-hans"})
        name = languages.get(lang.lower(), {}).get("alias", lang.lower())
        entry = languages.get(name, {})
        processors = _processors(entry, package, stages)
        if not processors.keys() >= set(stages) - {"mwt"}:
            return None
        parts = {part for part in processors.items() if part != ("lemma", "identity")}
        for stage, model in list(parts):
            needs = entry[stage][model].get("dependencies", [])
            parts.update((need["model"], need["package"]) for need in needs)
    files = [catalogue.parent / name / stage / f"{model}.pt" for stage, model in sorted(parts)]
    return Models(catalogue.parent, name, processors, files)


def _processors(entry: dict[str, Any], package: str, stages: Sequence[str]) -> dict[str, str]:
    """A package is a named set of models, or the name that a treebank's models share."""

    def spelled(names: Iterable[str]) -> str | None:
        return next((name for name in names if name.lower() == package.lower()), None)

    packages = entry.get("packages", {})
    named = packages.get(spelled(packages), {})
    found = {stage: named.get(stage) or spelled(entry.get(stage, {})) for stage in stages}
    return {stage: model for stage, model in found.items() if model}
