"""Symbols, raised text, lowered text and fractions on one line. No two numbers merge."""

from collections.abc import Callable
from functools import lru_cache

import regex

_SUPERSCRIPTS = str.maketrans(
    "0123456789+-−–=()abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUVW",
    "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂ",
)
_SUBSCRIPTS = str.maketrans(
    "0123456789+-−–=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ"
)
_LONGEST_SCRIPT = 40
_WORD_OR_CITATION = regex.compile(r"\p{L}{2}|\[")
_NESTED_POWER = regex.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹])")
_TERM = regex.compile(r"[\w.,\p{No}]+")


@lru_cache(maxsize=64)
def symbol_font(name: str) -> dict[int, int]:
    """The signs that a font such as Symbol draws for ASCII, and for ASCII moved to U+F000."""
    from mammoth.docx.dingbats import dingbats

    signs = {code: sign for (font, code), sign in dingbats.items() if font == name}
    signs |= {ord("m"): ord("\N{MICRO SIGN}")} if name == "Symbol" else {}
    return signs | {0xF000 + code: sign for code, sign in signs.items()}


def raised(text: str) -> str:
    return _shifted(text, _SUPERSCRIPTS)


def lowered(text: str) -> str:
    return _shifted(text, _SUBSCRIPTS)


def _shifted(text: str, forms: dict[int, int]) -> str:
    """Shift the text unless it holds a word, as in `1st`. A space parts any unshifted digits."""
    if len(text) <= _LONGEST_SCRIPT and not _WORD_OR_CITATION.search(text):
        text = _NESTED_POWER.sub("^", text).translate(forms)
    before = " " if text[:2].lstrip(".,")[:1].isdecimal() else ""
    return before + text + (" " if text[-1:].isdecimal() else "")


def _grouped(text: str) -> str:
    return text.strip() if _TERM.fullmatch(text.strip()) else f"({text.strip()})"


Rewrite = Callable[[str], str]

REWRITES: dict[str, Rewrite] = {
    "sup": raised,
    "sub": lowered,
    "msqrt": lambda text: f"√{_grouped(text)} ",
}
"""What becomes of the text of these elements."""

PART_REWRITES: dict[str, dict[int, Rewrite]] = {
    "msup": {2: raised},
    "mover": {2: raised},
    "msub": {2: lowered},
    "munder": {2: lowered},
    "msubsup": {2: lowered, 3: raised},
    "munderover": {2: lowered, 3: raised},
    "mmultiscripts": {2: lowered, 3: raised, 5: lowered, 6: raised},
    "mfrac": {1: lambda text: f" {_grouped(text)}", 2: lambda text: f"/{_grouped(text)} "},
    "mroot": {1: lambda text: f" {_grouped(text)}", 2: lambda text: f"^(1/{_grouped(text)})"},
}
"""What becomes of the children of these MathML elements, counted from 1."""
