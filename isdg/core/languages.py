"""Language codes, from whatever users write for them."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING
from unicodedata import normalize

from isdg.core.display import quoted
from isdg.core.errors import QuestionError

if TYPE_CHECKING:
    from langcodes import Language

_TAG = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{2,4})*")
# Where Stanza's and Wikipedia's code is not the one that langcodes would choose.
_CODES = {"kmr": "kmr", "sme": "sme", "tgl": "tl", "hbs": "sh", "iw": "he", "in": "id", "ji": "yi"}
# The written standards that go by a language's code too.
_STANDARDS = {"no": ("nb", "nn"), "ku": ("kmr", "ckb"), "tl": ("fil",), "ps": ("pbt",)}


@lru_cache(maxsize=1024)
def language_code(text: str | None) -> str | None:
    """`de` for `DE`, `de_CH`, `deu`, `German` or `Deutsch`. A script is kept, as in `zh-hant`."""
    name = normalize("NFKC", text or "").strip().rstrip(".").lower().replace("_", "-")
    if name in _CODES or re.fullmatch("(?:[a-z]{2})?", name):
        return _CODES.get(name, name) or None
    from langcodes import Language  # slow to import, and most files do without

    try:
        language = Language.get(name, False) if _TAG.fullmatch(name) else _named(name)
        if not language.language or language.language == "und":
            return None
        code = _shortest(language.language)
    except (LookupError, ValueError):
        raise QuestionError(
            "bad-language",
            f"{quoted(name)} is not a language code or name. Write one such as en, fi or zh.",
        ) from None
    script = Language.make(code, script=language.script).simplify_script().script
    if code == "zh" and language.territory in ("TW", "HK", "MO"):
        script = script or "Hant"
    return f"{code}-{script.lower()}" if script and (code, script) != ("ko", "Hang") else code


def selects(wanted: str, declared: str) -> bool:
    """`zh` selects every script of Chinese, `zh-hans` plain `zh` too, and `no` both Norwegians."""
    base = declared.partition("-")[0]
    return base in (wanted, *_STANDARDS.get(wanted, ())) or is_same_language(wanted, declared)


def is_same_language(first: str, second: str) -> bool:
    """Whether two codes are equal, or differ only by naming the language's usual script."""
    if first == second or first.partition("-")[0] != second.partition("-")[0]:
        return first == second
    from langcodes import Language

    return Language.get(first).maximize().script == Language.get(second).maximize().script


def _named(name: str) -> "Language":
    """langcodes takes any text that starts with a name: "English, German", or a rare language's."""
    from langcodes import Language

    language = Language.find(name)
    is_list = re.search(r"[/+&;|]|,(?! ?(traditional|simplified))| and ", name)
    is_rare = len(_shortest(language.language or "und")) > 2
    if is_list or (
        is_rare and name not in (language.display_name().lower(), language.autonym().lower())
    ):
        raise LookupError(name)
    return language


def _shortest(code: str) -> str:
    """Return the two-letter code if there is one: `zh` for `zho`, and for Mandarin's `cmn`."""
    from langcodes import Language

    if code in _CODES or len(code) == 2:
        return _CODES.get(code, code)
    language = Language.get(code)
    known = language.language, language.prefer_macrolanguage().language
    return next((short for short in known if short and len(short) == 2), code)
