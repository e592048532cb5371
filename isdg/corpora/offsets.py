"""Find where an answer lies in its context, however it was spelled and its offset counted."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import accumulate
from unicodedata import category, normalize

from isdg.core import limits
from isdg.core.display import quoted
from isdg.core.schema import Gold

Span = tuple[int, int]
Finding = tuple[str, str]  # the kind and the message of a repair or a problem

NOT_FOUND, AMBIGUOUS = "answer-not-found", "ambiguous-offset"
UNREADABLE = -2  # an offset that is given, but is not a whole number

_INSIDE_NUMBER = re.compile(r"(?<=\d)[.,]?\d|(?<=\d[.,])\d")
_JOINERS = "[-‐‑–/'’]"
_JOINED_BEFORE = re.compile(rf"(?<=\w{_JOINERS})|(?<=[-–−+±])\d")
_JOINED_AFTER = re.compile(rf"{_JOINERS}\w")
_LOOK_ALIKES = str.maketrans("İı‘’“”", "ii''\"\"")
# Other ways to count an offset: the words for each, and the length that it gives a text.
_COUNTS: dict[str, tuple[str, Callable[[str], int]]] = {
    "byte-offset": ("counts UTF-8 bytes", lambda text: len(text.encode())),
    "utf16-offset": ("counts UTF-16 units", lambda text: len(text.encode("utf-16-le")) // 2),
    "crlf-offset": ("counts line ends as one", lambda text: len(text) - text.count("\r\n")),
    "lf-offset": ("counts line ends as two", lambda text: len(text) + text.count("\n")),
    "nfc-offset": ("counts composed letters", lambda text: len(normalize("NFC", text))),
    "nfd-offset": ("counts accents apart", lambda text: len(normalize("NFD", text))),
    "indent-offset": ("leaves out leading space", lambda text: len(text.lstrip())),
}


def place(answer: Gold, context: str) -> tuple[Gold, list[Finding]]:
    """Make the answer an exact slice of the context without outer space, and list the repairs.

    If there is no such slice, or several are plausible, the answer comes back without a `start`.
    """
    text, stated = answer.text.strip(), answer.start
    if stated is None:
        span, findings = _without_offset(text, context)
    elif stated >= 0 and text == answer.text and context.startswith(text, stated):
        return answer, []
    else:
        span, findings = _with_offset(answer.text, stated, context)
    if span is None:
        limits.check_unicode("answer", text)
        return Gold(text), findings
    found = context[span[0] : span[1]]
    if found != answer.text:
        kind = "white-space" if found.split() == text.split() else "spelling"
        findings.insert(0, (kind, f"the answer {quoted(answer.text)} became {quoted(found)}."))
    return Gold(found, span[0]), findings


def look_up(text: str, context: str) -> list[Span]:
    """Find the best places for an answer that has no offset.

    Whole words as written are best, then whole words in another case, spacing or Unicode form,
    then a word's start, then any part of a word. No place cuts a number, or a letter's marks off.
    """
    start = context.find(text)
    span = start, start + len(text)
    if start >= 0 and context.find(text, start + 1) < 0 and _stands_alone(span, context):
        return [span]
    from isdg.core.words.answers import find_spelled  # slow to import, and few files get here

    spans = [span for span in _occurrences(text, context) if not _is_cut(span, context)]
    exact = [(i, j) for i, j in spans if context[i:j] == text]
    spellings = {context[i:j] for i, j in spans}
    words = {span for spelling in spellings for span in find_spelled(context, spelling, None)}
    words.update(span for span in spans if _stands_alone(span, context))
    return (
        [span for span in exact if span in words]
        or [span for span in spans if span in words]
        or [(i, j) for i, j in exact if not context[i - 1 : i].isalnum()]
        or exact
    )


def _without_offset(text: str, context: str) -> tuple[Span | None, list[Finding]]:
    spans = look_up(text, context)
    if not spans:
        return None, [_not_found(text, context)]
    if len(spans) == 1:
        return spans[0], []
    best = min(spans, key=lambda span: _is_joined(span, context))
    message = f"the answer {quoted(text)} has no offset and occurs several times"
    which = "the first" if best == spans[0] else "the first that is joined to nothing"
    return best, [("first-occurrence", f"{message}; took {which}, at {best[0]}.")]


def _with_offset(written: str, stated: int, context: str) -> tuple[Span | None, list[Finding]]:
    text, leading = written.strip(), len(written) - len(written.lstrip())
    ends = dict(_occurrences(text, context))
    miss = f"the offset of the answer {quoted(text)} is not one whole number"
    if stated >= 0:
        for at in (stated + leading, stated):
            if at in ends:
                return (at, ends[at]), []
        stated += leading
        recounts = {
            start: (kind, f"the offset {stated} {wording}; the answer is at character {start}.")
            for kind, (wording, length) in reversed(_COUNTS.items())
            if (start := _recounted(stated, context, length)) is not None and start in ends
        }
        if len(recounts) == 1:
            start, finding = recounts.popitem()
            return (start, ends[start]), [finding]
        miss = f"the answer {quoted(text)} is not at offset {stated}"
    spans = look_up(text, context)
    if not spans:
        return None, [_not_found(text, context)]
    start = spans[0][0]
    # A nearer occurrence, in another case or inside a word, may be the one that was meant.
    rivals = (span[0] for span in ends.items() if stated >= 0 and not _is_cut(span, context))
    if len(spans) == 1 and all(abs(rival - stated) >= abs(start - stated) for rival in rivals):
        return spans[0], [("wrong-offset", f"{miss}; it occurs only at character {start}.")]
    remedy = "Correct `answer_start`, counting characters from 0."
    return None, [(AMBIGUOUS, f"{miss}, and the answer occurs several times. {remedy}")]


def _not_found(text: str, context: str) -> Finding:
    except_ = ", except as a part of a number or letter" if text in context else ""
    fault = f"the answer {quoted(text)} is not in the context{except_}"
    return NOT_FOUND, f"{fault}. Copy it from the context exactly."


def _recounted(stated: int, context: str, length: Callable[[str], int]) -> int | None:
    """Find the character that lies at `stated` by another count, if one does."""
    start = bisect_right(range(len(context) + 1), stated, key=lambda i: length(context[:i])) - 1
    return start if length(context[:start]) == stated else None


def _occurrences(text: str, context: str) -> list[Span]:
    """Find the text in the context, in any case, spacing and Unicode form."""
    wanted = "".join(map(_fold, text))
    folded, ends = _folded(context)
    spans = {}
    for at in _find_all(wanted, folded):
        first, last = bisect_right(ends, at) - 1, bisect_left(ends, at + len(wanted))
        if ends[first] == at and ends[last] == at + len(wanted):
            spans[first] = last
    spans.update((at, at + len(text)) for at in _find_all(text, context))
    return sorted(spans.items())


def _find_all(part: str, text: str) -> Iterator[int]:
    at = -1
    while part and (at := text.find(part, at + 1)) >= 0:
        yield at


@lru_cache(maxsize=1)
def _folded(context: str) -> tuple[str, list[int]]:
    """Return the folded context, and how much of it lies before each original character."""
    pieces = list(map(_fold, context))
    return "".join(pieces), list(accumulate(map(len, pieces), initial=0))


@cache
def _fold(char: str) -> str:
    return "".join(normalize("NFKD", char.translate(_LOOK_ALIKES)).casefold().split())


def _is_cut(span: Span, context: str) -> bool:
    """Whether a span ends inside a number, or separates a letter from its marks."""
    after = context[span[1] : span[1] + 1] or " "
    return category(after)[0] == "M" or any(_INSIDE_NUMBER.match(context, at) for at in span)


def _is_joined(span: Span, context: str) -> bool:
    """Whether a sign joins the span to more text, as in `-5`, `COVID-19`, `km/h` or `Ana's`."""
    return bool(_JOINED_BEFORE.match(context, span[0]) or _JOINED_AFTER.match(context, span[1]))


def _stands_alone(span: Span, context: str) -> bool:
    start, end = span
    neighbours = context[start - 1 : start] + context[end : end + 1]
    return all(category(char)[0] not in "LMN" for char in neighbours) and not _is_cut(span, context)
