"""The characters that a reader sees, for the codes that PDF files store in their place."""

import re
from unicodedata import normalize

import regex

from isdg.core.words.scripts import HAN, HIRAGANA, KATAKANA
from isdg.corpora.extraction.formulas import symbol_font

CJK = f"{HAN}{HIRAGANA}{KATAKANA}\u2e80-\u2fdf\u3001-\u303f\u30fb\uff01-\uff65"
HANGUL = "가-힣"
UNKNOWN = "\N{REPLACEMENT CHARACTER}"

_SYMBOL_FONT = re.compile(r"(Wingdings|Webdings|\bSymbol(?=(?:MT)?\b)) ?([23])?")
_PICTURE_FONT = re.compile("awesome|icon|dingbat|sorts|extra|marlett", re.IGNORECASE)
# Unicode's normal forms unfold the Kangxi radicals, but not these.
_RADICALS = "⺟⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲⻳"
_IDEOGRAPHS = "母民虎西见角贝车長长门青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟"
_THAI_VARIANTS = "ฐ" + "ิีึื" + "่้๊๋์" * 2 + "ญ" + "ัํ็" + "่้๊๋์" + "ฺุู"  # from U+F700, in Windows fonts
_TEX_LIGATURES = dict(
    zip("\x0b\x0c\r\x0e\x0f\x1b\x1c\x1d\x1e\x1f", ["ff", "fi", "fl", "ffi", "ffl"] * 2, strict=True)
)
_PLAIN = {
    **str.maketrans(_RADICALS, _IDEOGRAPHS),
    **{0xF001: "fi", 0xF002: "fl"},
    **dict(enumerate(_THAI_VARIANTS, 0xF700)),
    **{0xF700 + ord(one): one for one in "0123456789abcdefghijklmnopqrstuvwxyz"},  # small capitals
    **{
        code: normalize("NFKC", chr(code))
        for first, last in ((0x2F00, 0x2FD5), (0xFB00, 0xFDFF), (0xFE70, 0xFEFC))
        for code in range(first, last + 1)
    },
    **dict.fromkeys(map(ord, "\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\ufeff")),
}
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\uf8ff\ufffe\uffff\U000f0000-\U0010ffff]"
)
_SPACE_BEFORE_MARK = regex.compile(r" (?=\p{Mn})")
_LEADING_VOWEL_SIGN = regex.compile(r" \p{Mc}")


def plain(text: str) -> str:
    """The text with letters for ligatures and variants, and a mark for each unknown glyph."""
    if not text.isascii():
        # PDFium gives a character beyond the basic plane in two halves.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_PLAIN)
        text = _SPACE_BEFORE_MARK.sub("", text)
    return " ".join(_UNPRINTABLE.sub(UNKNOWN, text).split())


def guessed(codes: list[str], font: str) -> list[str]:
    """The characters for a font's glyph codes where the file does not say what they mean.

    The codes are taken for letters in TeX's bitmap fonts, which have no name, and where they are
    printable ASCII with spaces. Any others would give wrong letters and digits.
    """
    if not font:
        return [_TEX_LIGATURES.get(code, code) for code in codes]
    is_ascii = " " in codes and all(" " <= code <= "~" for code in codes)
    return codes if is_ascii else [UNKNOWN] * len(codes)


def symbols(codes: str, font: str) -> str:
    """The signs for the private-use codes that Word gives to the glyphs of a symbol font.

    A font of another name is taken for Symbol, unless it holds icons or its codes spell a word.
    """
    named = _SYMBOL_FONT.search(font)
    if not named and (len(codes) > 2 or _PICTURE_FONT.search(font)):
        return UNKNOWN * len(codes)
    family = " ".join(filter(None, named.groups())) if named else "Symbol"
    return codes.translate(symbol_font(family))


def is_garbled(text: str) -> bool:
    """Whether a page has unknown glyphs, or Indic vowel signs that are cut from their consonant."""
    return UNKNOWN in text or len(_LEADING_VOWEL_SIGN.findall(text)) > 2
