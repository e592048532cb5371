"""Raised text, lowered text and fractions on one line, written so that no two numbers merge."""

from collections.abc import Callable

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


def raised(text: str) -> str:
    return _shifted(text, _SUPERSCRIPTS)


def lowered(text: str) -> str:
    return _shifted(text, _SUBSCRIPTS)


def _shifted(text: str, forms: dict[int, int]) -> str:
    """Words stay as they are, as in `1st`. A space then parts their digits from the line's."""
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
