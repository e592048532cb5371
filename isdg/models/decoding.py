"""Turn the logits of a question's windows back into spans of its text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeGuard

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from isdg.core.schema import Answer, Example
from isdg.features.windows import INSERTED, Window, gold_span
from isdg.models.boundaries import word_boundaries

Logits = NDArray[np.float32]
"""(tokens, 2): the start and end logits of one window, padded or not."""


class Decoded(NamedTuple):
    """The best spans, which never overlap, and how likely it is that there is no answer.

    contexts: the number of each answer's context
    """

    answers: list[Answer]
    no_answer: float
    contexts: tuple[int, ...]

    def ranked(self, threshold: float | None) -> list[Answer]:
        """The answers, led by an empty one if the no-answer score is above the threshold."""
        if self.answers and (threshold is None or self.no_answer <= threshold):
            return self.answers
        return [Answer("", 0, 0, self.no_answer), *self.answers]

    def located(self, threshold: float | None) -> list[tuple[Answer, int | None]]:
        """Pair each ranked answer with the number of its context. The empty answer has none."""
        ranked = self.ranked(threshold)
        return list(zip(ranked, [None, *self.contexts][-len(ranked) :], strict=True))

    def text(self, threshold: float | None) -> str:
        return self.ranked(threshold)[0].text


@dataclass(frozen=True)
class Decoder:
    """Finds answers of up to `max_length` tokens, which `whole_words` ends at word boundaries.

    against_null: compare the spans of different contexts by their lead over their own null score
    """

    max_length: int
    whole_words: bool
    against_null: bool = False

    def __call__(
        self, example: Example, scored: Iterable[tuple[Window, Logits]], top_k: int = 1
    ) -> Decoded:
        """The spans with the best start plus end logit over all windows, which are not kept.

        A score is P(start) x P(end), each a softmax over the question's distinct context subtokens.
        The no-answer score is the sigmoid of the weakest window's null score less the best span's.
        """
        boundaries = cache(lambda context: word_boundaries(example.contexts[context]))
        peaks = [np.full((2, len(text) + 1), -np.inf, np.float32) for text in example.contexts]
        candidates, nulls = [], [np.inf] * len(peaks)
        for window, logits in scored:
            own = _Candidates.of(window, logits)
            for side, peak in enumerate(peaks[own.context]):
                np.maximum.at(peak, own.ranges[:, side], own.logits[:, side])
            if self.whole_words:
                own.logits[~boundaries(own.context)[own.ranges]] = -np.inf
            candidates.append(own)
            nulls[own.context] = min(nulls[own.context], float(logits[window.null].sum()))

        null = min(nulls, default=np.inf)
        if self.against_null:  # shift each context's logits so that all have the same null score
            shifts = [(null - own) / 2 if own < np.inf else 0 for own in nulls]
            peaks = [peak + shift for peak, shift in zip(peaks, shifts, strict=True)]
            candidates = [x._replace(logits=x.logits + shifts[x.context]) for x in candidates]
        spans = _best_spans(candidates, self.max_length, top_k)
        if not spans:
            return Decoded([], 1.0, ())
        normaliser = sum(_log_total(side) for side in np.hstack(peaks))
        answers = [
            Answer(
                example.contexts[context][start:end],
                start,
                end,
                min(float(np.exp(logit - normaliser)), 1.0),
            )
            for logit, context, start, end in spans
        ]
        no_answer = float(np.exp(-np.logaddexp(0, spans[0].logit - null)))
        return Decoded(answers, no_answer, tuple(span.context for span in spans))

    def reachable(self, example: Example, windows: Sequence[Window]) -> set[str]:
        """The gold answers, as near as the tokens and these rules can give them back."""
        boundaries = cache(lambda context: word_boundaries(example.contexts[context]))
        found = set()
        for window in windows:
            starts, ends = window.tokens["start"], window.tokens["end"]
            for gold in example.occurrences or example.answers:
                if gold.context != window.context or not (span := gold_span(starts, ends, gold)):
                    continue
                firsts, lasts = np.arange(span[0] + 1), np.arange(span[1], len(ends))
                if self.whole_words:
                    allowed, owning = boundaries(gold.context), starts < ends
                    firsts = firsts[owning[firsts] & allowed[starts[firsts]]]
                    lasts = lasts[owning[lasts] & allowed[ends[lasts]]]
                if len(firsts) and len(lasts):
                    first, last = firsts[-1], lasts[0]
                    if (starts[first : last + 1] != INSERTED).sum() <= self.max_length:
                        found.add(example.contexts[gold.context][starts[first] : ends[last]])
        return found


def may_abstain(threshold: float | None) -> TypeGuard[float]:
    """No no-answer score lies above 1, so a model with that threshold always answers."""
    return threshold is not None and threshold < 1


def best_threshold(no_answer: np.ndarray, gains: np.ndarray) -> float:
    """Return the midpoint of the last score worth answering and the first that is not.

    no_answer: (questions,) between 0 and 1
    gains:     (questions,) what answering earns over abstaining
    """
    levels, level_of = np.unique(no_answer, return_inverse=True)
    answered = np.append(0, np.bincount(level_of, gains).cumsum()).argmax()
    bounds = np.concatenate([[0], levels, [1]])
    return float(bounds[answered : answered + 2].mean())


class _Span(NamedTuple):
    logit: float
    context: int
    start: int
    end: int


class _Candidates(NamedTuple):
    """The tokens of one window that own characters of its context.

    positions: (tokens,) counted without inserted tags
    ranges:    (tokens, 2) their characters
    logits:    (tokens, 2) minus infinity where no answer may begin, or end
    """

    context: int
    positions: np.ndarray
    ranges: np.ndarray
    logits: Logits

    @classmethod
    def of(cls, window: Window, logits: Logits) -> "_Candidates":
        ranges = np.stack([window.tokens["start"], window.tokens["end"]], axis=1)
        usable = np.flatnonzero(ranges[:, 0] < ranges[:, 1])
        positions = (ranges[:, 0] != INSERTED).cumsum(dtype=np.int16)[usable]
        return cls(window.context, positions, ranges[usable], logits[usable])

    def best(self, max_length: int, taken: Sequence[_Span]) -> _Span | None:
        """The best span that shares no character with those `taken`."""
        if not (count := len(self.positions)):
            return None
        (starts, ends), width = self.ranges.T, min(max_length, count)
        stops = self.positions.searchsorted(self.positions.astype(np.int64) + max_length)
        for other in taken:
            if other.context == self.context:
                stop = np.maximum.accumulate(ends).searchsorted(other.start, side="right")
                stops = np.where(starts < other.end, np.minimum(stops, stop), stops)
        following = np.append(self.logits[:, 1], np.full(width - 1, -np.inf))
        sums = self.logits[:, :1] + sliding_window_view(following, width)
        sums[np.arange(width) >= (stops - np.arange(count))[:, None]] = -np.inf
        first, extra = divmod(int(sums.argmax()), width)
        if (logit := float(sums[first, extra])) == -np.inf:
            return None
        return _Span(logit, self.context, int(starts[first]), int(ends[first + extra]))


def _best_spans(windows: Sequence[_Candidates], max_length: int, count: int) -> list[_Span]:
    """Each window offers its best span, and looks again only once that overlaps a chosen one."""
    chosen: list[_Span] = []
    offers = [window.best(max_length, chosen) for window in windows]
    while len(chosen) < count and any(offers):
        chosen.append(best := max(filter(None, offers), key=lambda span: span.logit))
        for i, span in enumerate(offers if len(chosen) < count else ()):
            if (
                span
                and span.context == best.context
                and span.start < best.end
                and best.start < span.end
            ):
                offers[i] = windows[i].best(max_length, chosen)
    return chosen


def _log_total(logits: np.ndarray) -> float:
    """logits: (places,) minus infinity where no token lies"""
    return float(np.logaddexp.reduce(logits[logits != -np.inf].astype(float)))
