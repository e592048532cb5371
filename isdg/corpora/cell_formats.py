"""A spreadsheet stores 50% as 0.5 and 3 May 2020 as a date. This module makes them text again."""

import calendar
import datetime
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

REGIONAL = "[regional]"
"""Stands for the built-in formats of dates and times that differ from one country to another."""

_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].')
_FIRST_SECTION = re.compile(r'(?:"[^"]*"|\\.|[^;])*')
# One number with its units. A comma after its digits would divide it by a thousand.
_NUMBER_PATTERN = re.compile(
    r"([^#0?]*?)(?=(?:\B\.)?[#0?])([#0?,]*+)(?<!,)(?:\.([#0?]*+))?+(?!,)([^#0?]*)"
)
_DATE_PART = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|am/pm|y+|m+|d+|h+|s+', re.IGNORECASE)
# Eras, and East Asian weekdays and halves of the day, which are not spelled out here.
_LOCAL_PART = re.compile("[geb]|aaa|上午")
_SHORT_DATE = "mm-dd-yy"  # what openpyxl calls the format that follows the computer's region

# What a spreadsheet takes for a date or a time when it is typed.
_DAYS = ["d mmmm", "mmmm d", "d mmm", "mmm d", "d-mmm"]
_NUMBERED = [
    order.replace(" ", sign) for order in ("d m", "dd mm", "m d", "mm dd") for sign in "/.-"
]
_DATES = [
    *(f"{day}{gap}yyyy" for day in _DAYS for gap in (" ", ", ", "-")),
    *(f"{day}{day.strip('dm')}{year}" for year in ("yyyy", "yy") for day in _NUMBERED),
    *("yyyy-mm-dd", "yyyy/mm/dd", "yyyy/m/d", "yyyy.mm.dd", "yyyy年m月d日", "yyyy년 m월 d일"),
    *("yyyy年mm月dd日", "yyyy년 mm월 dd일"),
]
_YEARLESS = [*_DAYS, *_NUMBERED, "m月d日", "m월 d일"]
_MONTHS = ["mmmm yyyy", "mmm yyyy", "m/yyyy", "mm/yyyy", "yyyy-mm", "yyyy年m月", "yyyy년 m월"]
_TIMES = ["h:mm:ss", "hh:mm:ss", "h:mm AM/PM", "h:mm", "hh:mm", "h AM/PM", "h:m"]
_TIMES += ["h时mm分ss秒", "h時mm分ss秒", "h시 mm분 ss초", "h时mm分", "h時mm分", "h시 mm분"]


class Unusable(str):
    """The text of a cell without a value. `fault` is the error for a row that needs the cell."""

    __slots__ = ("fault",)
    fault: str


class Formatted(str):
    """A workbook's number or date as its format shows it, though never rounded."""

    __slots__ = ("_pattern", "_value")
    _pattern: str
    _value: Any

    @classmethod
    def of(cls, value: Any, number_format: str) -> "Formatted":
        pattern = _FIRST_SECTION.findall(number_format)[0]
        cell = cls(next(_spellings(value, pattern)))
        cell._value, cell._pattern = value, pattern
        return cell

    def spellings(self) -> Iterator[str]:
        """The text that is shown, and then the other ways to have typed it."""
        return _spellings(self._value, self._pattern)


def _spellings(value: Any, pattern: str) -> Iterator[str]:
    if isinstance(value, int | float):
        number = Decimal(f"{value:.15g}" if isinstance(value, float) else value)
        yield from _numbers(number, pattern) if number.is_finite() else [str(number)]
    elif isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        hours = f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}"
        yield from [f"{hours}:{seconds:02}", *([] if seconds else [hours])]
    else:
        yield from (_date(value, one) for one in _date_patterns(value, pattern))


def _numbers(value: Decimal, pattern: str) -> Iterator[str]:
    """The number as its pattern shows it, and then with other separators, zeros or no unit."""
    is_percent = "%" in _LITERAL.sub("", pattern)
    pattern = _LITERAL.sub(lambda match: "".join(filter(None, match.groups())), pattern)
    sign, value = "-" * (value < 0), abs(value * 100 if is_percent else value).normalize()
    plain = f"{value:f}"
    if "?/" in pattern and math.isclose(fraction := Fraction(value).limit_denominator(999), value):
        whole, part = divmod(fraction, 1)
        yield sign + (f"{whole or ''} {part or ''}".strip() or "0")
    digits = _NUMBER_PATTERN.fullmatch(pattern)
    before, integer, decimals, after = digits.groups("") if digits else ("", "", "", "")
    needed = len(plain.partition(".")[2])
    group, places = "," * ("," in integer), max(needed, decimals.count("0"))
    leading, point, trailing = f"{value:{group}.{places}f}".partition(".")
    numbers = [leading.zfill(integer.count("0")) + point + trailing]
    numbers += [f"{value:{g}.{needed + more}f}" for more in (0, 1, 2) for g in ("", ",")]
    numbers += [number.translate({ord(","): ".", ord("."): ","}) for number in numbers]
    numbers += ["0" * zeros + plain for zeros in range(1, 5)]
    for start in (sign + before.lstrip(), before + sign):
        yield from (f"{start}{number}{after}".strip() for number in numbers)
    yield from () if is_percent else (sign + number for number in numbers)


def _date_patterns(value: Any, pattern: str) -> list[str]:
    parts = _LITERAL.sub("", pattern).lower()
    is_local = pattern == REGIONAL or _LOCAL_PART.search(parts)
    if isinstance(value, datetime.time):
        return [("h:mm:ss" if value.second else "h:mm") if is_local else pattern, *_TIMES]
    if is_local:
        clock = " hh:mm:ss" if f"{value:%H%M%S}" != "000000" else ""
        return [f"yyyy-mm-dd{clock}", *_DATES, *_MONTHS, *_YEARLESS]
    if "y" not in parts:  # the year is the one in which it was typed
        return [pattern, *_YEARLESS]
    if "d" not in parts:
        return [pattern, *_MONTHS]
    return ["yyyy-mm-dd" if pattern == _SHORT_DATE else pattern, *_DATES]


def _date(value: Any, pattern: str) -> str:
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value)
    elif not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    hour = (value.hour - 1) % 12 + 1 if "am/pm" in pattern.lower() else value.hour
    numbers = {"d": value.day, "m": value.month, "h": hour, "s": value.second}
    words = {
        "yy": f"{value.year % 100:02}",
        "yyyy": str(value.year),
        "mmm": calendar.month_abbr[value.month],
        "mmmm": calendar.month_name[value.month],
        "ddd": calendar.day_abbr[value.weekday()],
        "dddd": calendar.day_name[value.weekday()],
        "am/pm": "AM" if value.hour < 12 else "PM",
    }

    def spell(match: re.Match[str]) -> str:
        part = match[0].lower()
        if part in words or part[0] not in numbers:
            return words.get(part, "" if part[0] == "[" else match[0].strip('"\\'))
        # As in Excel, `m` is the minute after hours or before seconds, and otherwise the month.
        before, after = _units(pattern[: match.start()]), _units(pattern[match.end() :])
        is_minute = part[0] == "m" and (before.endswith("h") or after.startswith("s"))
        return str(value.minute if is_minute else numbers[part[0]]).zfill(len(part))

    return _DATE_PART.sub(spell, pattern)


def _units(pattern: str) -> str:
    return re.sub("[^ymdhs]", "", _LITERAL.sub(" ", pattern).lower())
