"""Which model translates by default, and how each family of models is told the direction."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import langcodes

from isdg.core.errors import IsdgError
from isdg.core.words.scripts import base_language

_T5_TARGETS = {"de": "German", "fr": "French", "ro": "Romanian"}
_MARIAN_PAIR = re.compile(r"opus-mt-(?:tc-(?:big|base)-)?([a-z]{2})-([a-z]{2})/?$")
_LANGUAGE_TOKEN = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2}")
MANY_LANGUAGES = "facebook/m2m100_418M"
# Where no `opus-mt-SOURCE-TARGET` is published, the one that covers the direction.
_OPUS_MODELS = {
    "el-en": "grk-en",
    "en-bn": "en-inc",
    "en-pl": "en-zlw",
    "en-pt": "tc-big-en-pt",
    "en-ta": "en-dra",
    "en-te": "en-dra",
    "en-tr": "tc-big-en-tr",
    "pt-en": "ROMANCE-en",
    "ro-en": "ROMANCE-en",
    "ta-en": "dra-en",
    "te-en": "dra-en",
}
_WITHOUT_OPUS_MODEL = {"en-ja", "en-ko", "en-th", "fa-en"}


@dataclass(frozen=True, slots=True)
class Direction:
    """A prefix for every input, the tokeniser's `src_lang`, and arguments for `generate`."""

    prefix: str = ""
    source_token: str | None = None
    generation: dict[str, int] = field(default_factory=dict)


def default_model(source: str, target: str) -> str:
    pair = f"{base_language(source)}-{base_language(target)}"
    if pair in _WITHOUT_OPUS_MODEL:
        return MANY_LANGUAGES
    return f"Helsinki-NLP/opus-mt-{_OPUS_MODELS.get(pair, pair)}"


def find_direction(name: str, config: Any, tokenizer: Any, source: str, target: str) -> Direction:
    match config.model_type:
        case "marian":
            return _marian(name, tokenizer.get_vocab(), base_language(source), target)
        case "t5":
            return _t5(config, base_language(source), base_language(target))
        case "m2m_100" | "nllb-moe" | "mbart":
            return _multilingual(tokenizer, source, target)
    raise IsdgError(
        f"it is a {config.model_type} model, and there is no known way to tell that kind what to "
        "translate. Choose a Marian, T5, NLLB, M2M100 or mBART translation model."
    )


def _marian(name: str, vocabulary: Collection[str], source: str, target: str) -> Direction:
    """A model for one pair needs nothing; one with several targets needs a token like >>deu<<."""
    pair = _MARIAN_PAIR.search(name)
    if pair and pair.groups() != (source, base_language(target)):
        raise IsdgError(f"it translates {pair[1]} to {pair[2]}. Choose one for this direction.")
    codes = [token[2:-2] for token in vocabulary if re.fullmatch(">>.+<<", token)]
    if not codes:
        return Direction()
    other = {"ar": "ara", "sw": "swa", "zh": "cmn_Hans", "zh-hans": "cmn_Hans"}
    other["zh-hant"] = "cmn_Hant"
    code = _find(target, codes, also=other.get(target, ""))
    return Direction(prefix=f">>{code}<< ")


def _t5(config: Any, source: str, target: str) -> Direction:
    """T5 translates its config's tasks, or else the three that the first T5 was trained on."""
    tasks = getattr(config, "task_specific_params", None) or {}
    prefixes = {
        task.removeprefix("translation_"): settings["prefix"]
        for task, settings in tasks.items()
        if task.startswith("translation_") and "prefix" in settings
    } or {f"en_to_{code}": f"translate English to {name}: " for code, name in _T5_TARGETS.items()}
    if f"{source}_to_{target}" not in prefixes:
        known = ", ".join(prefixes).replace("_", " ")
        raise IsdgError(f"it translates only {known}. Choose a Marian or NLLB model.")
    return Direction(prefix=prefixes[f"{source}_to_{target}"])


def _multilingual(tokenizer: Any, source: str, target: str) -> Direction:
    ids = getattr(tokenizer, "lang_code_to_id", None) or {
        token: id_
        for token, id_ in tokenizer.get_vocab().items()
        if _LANGUAGE_TOKEN.fullmatch(token)
    }
    first_mbart = type(tokenizer).__name__ == "MBartTokenizer"
    argument = "decoder_start_token_id" if first_mbart else "forced_bos_token_id"
    return Direction("", _find(source, ids), {argument: ids[_find(target, ids)]})


def _find(lang: str, codes: Collection[str], also: str = "") -> str:
    """Find a model's own code for a language: `de`, `deu`, `de_DE` or `deu_Latn`."""
    base, _, script = lang.partition("-")
    found = sorted(code for code in codes if _language(code) == _language(base))
    script = script or {"ar": "arab", "zh": "hans"}.get(base, "")
    exact = [code for code in codes if code == also] or [
        code for code in found if code.partition("_")[2].lower() == script
    ]
    if exact or len(found) == 1:
        return (exact or found)[0]
    listed = ", ".join((found or sorted(codes))[:6]) or "none"
    raise IsdgError(
        f"it has no single language token for {lang!r} (it has, for example: {listed}). "
        "Write the language as the model does, or choose another model."
    )


def _language(code: str) -> str:
    """Return `sw` for `swh_Latn`, `swa` and `sw_KE` alike."""
    name = code.partition("_")[0]
    return langcodes.standardize_tag(name, macro=True) if re.fullmatch("[a-z]{2,3}", name) else name
