"""The text types that every stage shares.

Every offset is a half-open range of characters in the unmodified text.
"""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

ScorerName = Literal["unicode", "squad", "mlqa", "triviaqa"]

# Stored parses and trained weights index into these two tuples, so their order is fixed.
UPOS = tuple(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)
UD_RELATIONS = tuple(
    """acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse
    dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis
    punct reparandum root vocative xcomp""".split()  # noqa: SIM905
)


@dataclass(frozen=True, slots=True)
class Gold:
    """A correct answer. It lies at `start` in context number `context`, if its place is known."""

    text: str
    start: int | None = None
    context: int = 0


@dataclass(frozen=True, slots=True)
class Example:
    """A question with the texts that may hold its answer.

    Without `answers` it is unlabelled, unless it is marked `unanswerable`.
    A language is None where the data does not say.

    sources:     the name of each context's document, where the data has names
    offsets:     where each context starts in its document, once paragraphs have been selected
    occurrences: under distant supervision, every place where an answer is spelled
    """

    id: str
    question: str
    contexts: tuple[str, ...]
    answers: tuple[Gold, ...] = ()
    unanswerable: bool = False
    lang: str | None = None
    question_lang: str | None = None
    sources: tuple[str, ...] = field(default=(), compare=False)
    offsets: tuple[int, ...] = ()
    occurrences: tuple[Gold, ...] | None = None

    @property
    def labelled(self) -> bool:
        return bool(self.answers) or self.unanswerable

    @property
    def targets(self) -> tuple[Gold, ...]:
        """What training points at: every occurrence, or else the first answer with a place."""
        if self.occurrences is not None:
            return self.occurrences
        return tuple(gold for gold in self.answers if gold.start is not None)[:1]


@dataclass(frozen=True, slots=True)
class Document:
    """One text of a collection.

    pages: where each page starts in the text, if it has pages
    """

    name: str
    text: str
    pages: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Parse:
    """The dependency trees of one text, as columns with a row per word, in text order.

    forms:     what each word reads as; `in` and `dem` for German `im`
    starts:    (words,) the words of a token that they do not spell all take its whole range
    ends:      (words,)
    upos:      (words,) indices into UPOS
    heads:     (words,) the row of the word's head, or -1 for a root; never a cycle
    relations: (words,) indices into UD_RELATIONS
    sentences: (words,) counted from 0
    unknown_relations: how many labels outside UD became `dep`
    """

    forms: tuple[str, ...]
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    upos: NDArray[np.int32]
    heads: NDArray[np.int32]
    relations: NDArray[np.int32]
    sentences: NDArray[np.int32]
    unknown_relations: int = 0


@dataclass(frozen=True, slots=True)
class Answer:
    """A predicted span: `context[start:end] == text`. Empty text means "no answer"."""

    text: str
    start: int
    end: int
    score: float

    def to_dict(self) -> dict[str, Any]:
        """Every field, as values that `json.dumps` takes."""
        return asdict(self)


@dataclass(frozen=True, slots=True)
class DocumentAnswer(Answer):
    """An answer from one of several documents, whose characters `start` and `end` count.

    document: its file name, its key in a mapping or its index in a list; None for "no answer"
    page:     the page of a PDF that it starts on, counted from 1
    sentence: the sentence around it
    """

    document: str | int | None
    page: int | None = None
    sentence: str = ""


NO_MATCH = DocumentAnswer("", 0, 0, 0.0, None)
"""The answer when no document matches. A model that reads and abstains scores above 0."""
