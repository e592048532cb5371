"""Each question's F1, which is all that an interval needs. It has no text, so it can be shared."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from isdg.core.digests import digest
from isdg.core.files import check_format, write_text

FORMAT = 1


@dataclass(frozen=True)
class QuestionScores:
    """The contents of `scores/NAME.json`: one set's questions, sorted by id.

    `passages` holds a digest of each context, and `f1` runs from 0 to 1. Two runs on the same
    questions have the same `fingerprint`.
    """

    fingerprint: str
    ids: list[str]
    passages: list[str]
    f1: list[float]

    def __post_init__(self) -> None:
        rows = list(zip(self.ids, self.passages, self.f1, strict=True))
        named = all(isinstance(one, str) for one in (self.fingerprint, *self.ids, *self.passages))
        if not (rows and named and all(0 <= one <= 1 for one in self.f1)):
            raise ValueError("each question needs an id, a passage and an F1 from 0 to 1")

    @classmethod
    def of(cls, rows: Iterable[tuple[str, str, str, float]]) -> "QuestionScores | None":
        """Each row has a question's id, a text that all runs share, the context and the F1."""
        brief = [(id_, _digest(shared), _digest(context), f1) for id_, shared, context, f1 in rows]
        if not brief:
            return None
        ids, shared, passages, f1 = zip(*sorted(brief, key=lambda row: row[0]), strict=True)
        return cls(_digest([ids, shared]), list(ids), list(passages), list(f1))

    @classmethod
    def read(cls, path: Path) -> "QuestionScores":
        stored = dict(json.loads(path.read_bytes()))
        check_format(path, stored.pop("format"), FORMAT)
        return cls(**stored)

    def write(self, path: Path) -> None:
        stored = {"format": FORMAT, **asdict(self)}
        write_text(path, json.dumps(stored, separators=(",", ":")) + "\n")


def _digest(value: object) -> str:
    return digest(value)[:12]
