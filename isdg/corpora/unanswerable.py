"""Make unanswerable questions, by asking a question of a passage next to its own."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from isdg.core.digests import draw_sample
from isdg.core.schema import Example

_REACH = 3
"""Passages this near in a file mostly belong to one article, so they share its subject."""


def unanswerable_copies(examples: Sequence[Example], count: int) -> list[Example]:
    """Copy up to `count` questions, each with the nearest passage that lacks its answer."""
    passages = [list(own) for _, own in groupby(examples, key=lambda one: one.contexts)]
    copies = {}
    for number, own in enumerate(passages):
        places = (number + side * step for step in range(1, _REACH + 1) for side in (1, -1))
        near = [passages[place][0] for place in places if 0 <= place < len(passages)]
        for one in own:
            other = next((other for other in near if _lacks_answer(other, one)), None)
            if other and not one.unanswerable:
                copies[one.id] = replace(
                    other,
                    id=f"{one.id}-unanswerable",
                    question=one.question,
                    question_lang=one.question_lang,
                    answers=(),
                    occurrences=None,
                    unanswerable=True,
                )
    drawn = set(draw_sample(copies, count, seed=0))
    return [copy for name, copy in copies.items() if name in drawn]


def _lacks_answer(passage: Example, question: Example) -> bool:
    text = " ".join(passage.contexts).casefold()
    differs = passage.contexts != question.contexts and passage.lang == question.lang
    return differs and not any(gold.text.casefold() in text for gold in question.answers)
