"""What the reader tells users about their questions, worded so that it is safe to print."""

import logging
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from isdg.core.display import first_few, printable, quoted
from isdg.core.errors import IsdgError

log = logging.getLogger(__name__)

Finding = tuple[str, str]  # the kind and message of a Note

NOT_FOUND, AMBIGUOUS, NO_ANSWER = "answer-not-found", "ambiguous-offset", "no-answer"
NO_DOCUMENTS = "no-documents", "it has no document with text; kept, with an empty one."
BLANK_ANSWER = "blank-answer", "a blank answer among others was dropped."


@dataclass(frozen=True, slots=True)
class Note:
    """A repair made to a question, or a problem with it. `kind` is a stable name to count by."""

    id: str
    kind: str
    message: str

    def __str__(self) -> str:
        return f"question {quoted(self.id)}: {self.message}"


@dataclass
class ValidationReport:
    """The notes of one pass through a file, in the file's order."""

    in_memory: bool = False
    repairs: list[Note] = field(default_factory=list)
    unplaced: list[Note] = field(default_factory=list)
    left_out: list[Note] = field(default_factory=list)

    def add(self, note: Note) -> None:
        """A note on a question that is kept."""
        (self.unplaced if note.kind in (NOT_FOUND, AMBIGUOUS) else self.repairs).append(note)

    def refuse_if_mostly_left_out(self, path: Path, kept: int) -> None:
        if len(self.left_out) <= kept:
            return
        if not kept and all(note.kind == NO_ANSWER for note in self.left_out):
            raise IsdgError(
                f"{printable(path)}: no question has an answer, so there is nothing to train on "
                "or to score. The answers are missing or blank (XTREME blanks those of its test "
                "sets). Use a labelled copy, name the answers' column with `columns`, or use "
                "`isdg predict` to answer the questions."
            )
        message = f"{printable(path)}, {self.left_out[0]}"
        if (count := len(self.left_out)) > 1:
            message += f"\n{count:,} of its {count + kept:,} questions cannot be used; "
            message += f"{self._check_command(path)} lists them."
        raise IsdgError(message)

    def announce(self, path: Path, kept: int) -> None:
        if self.left_out:
            total = kept + len(self.left_out)
            fault = f"left out {len(self.left_out):,} of {total:,} questions"
            self._warn(path, fault, self.left_out)
        if self.unplaced:
            fault = "answers with no place in their context, which are scored but not trained on"
            self._warn(path, f"{fault}: {len(self.unplaced):,}", self.unplaced)

    def _warn(self, path: Path, fault: str, notes: list[Note]) -> None:
        shown = first_few(map(quoted, dict.fromkeys(note.id for note in notes)))
        log.warning(
            f"warning: {printable(path)}: {fault} ({shown}). First, {notes[0].message} "
            f"{self._check_command(path)} lists them."
        )

    def _check_command(self, path: Path) -> str:
        if self.in_memory:
            return "`isdg check`, on a file of these rows,"
        return f"`isdg check {printable(shlex.quote(str(path)))}`"
