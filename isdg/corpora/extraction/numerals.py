"""The numbers of lists and footnotes, in the formats that Word names."""

_LATIN = "abcdefghijklmnopqrstuvwxyz"
_RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя"
# After its last letter an alphabet begins again, doubled: z, aa, bb.
_ALPHABETS = {
    "lowerLetter": _LATIN,
    "upperLetter": _LATIN.upper(),
    "russianLower": _RUSSIAN,
    "russianUpper": _RUSSIAN.upper(),
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "arabicAbjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
    "thaiLetters": "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ",
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "chicago": "*†‡§",
}
# After the last of a series come plain numbers.
_SERIES = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテトナニヌネノ",
    "irohaFullWidth": "イロハニホヘトチリヌルヲワカヨタレソツネナラム",
    "hebrew1": "אבגדהוזחטי",
}
_HAN = "〇一二三四五六七八九"
_DIGITS = {
    "decimalFullWidth": "０１２３４５６７８９",
    "hindiNumbers": "०१२३४५६७८९",
    "thaiNumbers": "๐๑๒๓๔๕๖๗๘๙",
    "ideographDigital": _HAN,
}
_ROMAN_DIGITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def numeral(number: int, form: str) -> str:
    """A format that is unknown, or that cannot spell the number, gives plain digits."""
    if form == "none":
        return ""
    if not 0 < number < 1000:
        return str(number)
    if form in _ALPHABETS:
        rounds, place = divmod(number - 1, len(_ALPHABETS[form]))
        return _ALPHABETS[form][place] * (rounds + 1)
    if number <= len(_SERIES.get(form, "")):
        return _SERIES[form][number - 1]
    if form in _DIGITS:
        return "".join(_DIGITS[form][int(digit)] for digit in str(number))
    if form.endswith("Roman"):
        return _roman(number).upper() if form == "upperRoman" else _roman(number)
    if form.startswith(("chineseCounting", "japaneseCounting", "taiwaneseCounting")):
        return _counted(number)
    return f"{number:02}" if form == "decimalZero" else str(number)


def _roman(number: int) -> str:
    """Tens and hundreds are spelled as ones are, with other letters."""
    hundreds, tens, ones = (_ROMAN_DIGITS[int(digit)] for digit in f"{number:03}")
    tens = tens.translate(str.maketrans("ivx", "xlc"))
    return hundreds.translate(str.maketrans("ivx", "cdm")) + tens + ones


def _counted(number: int) -> str:
    """Chinese and Japanese spell the numbers below a hundred alike."""
    if number >= 100:
        return str(number)
    tens, ones = divmod(number, 10)
    return _HAN[tens] * (tens > 1) + "十" * (tens > 0) + _HAN[ones] * (ones > 0)
