"""A file of questions that is ready to use."""

import shlex
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from isdg.corpora.languages import named_scorer
from isdg.corpora.notes import Note, printable, quoted
from isdg.corpora.survey import survey
from isdg.errors import IsdgError
from isdg.files import locate
from isdg.schema import Example, ScorerName


@dataclass(frozen=True, slots=True)
class Corpus:
    """Questions with distinct ids, each of whose answers is an exact slice of its one context.

    scorer:  the data set's official one, or `squad`
    repairs: what had to be mended to get there
    """

    path: Path
    examples: tuple[Example, ...]
    scorer: ScorerName
    repairs: tuple[Note, ...]

    def require_labels(self) -> None:
        """Raise IsdgError unless every question can be trained on and scored."""
        missing = [example.id for example in self.examples if not example.labelled]
        if len(missing) == len(self.examples):
            raise IsdgError(
                f"{printable(self.path)}: no question has an answer, so there is nothing to train "
                "on or to score. The answers are missing or blank (XTREME blanks those of its test "
                "sets). Use a labelled copy, or `isdg predict` to answer the questions."
            )
        if missing:
            raise IsdgError(
                f"{printable(self.path)}, question {quoted(missing[0])}: its answer is missing or "
                f"blank ({len(missing):,} of {len(self.examples):,} are). Fill it in, or set "
                "`is_impossible` if the context has none. `isdg predict` needs no answers."
            )


def read_corpus(
    path: str | Path, *, lang: str | None = None, question_lang: str | None = None
) -> Corpus:
    """Read SQuAD JSON, JSON Lines, Parquet, CSV or TSV, gzipped or not.

    Where the rows declare their languages, `lang` (the contexts') and `question_lang` select among
    them. Otherwise they declare the languages, in place of what the file's name says.
    Raises IsdgError for whatever cannot be repaired.
    """
    path = locate(path)
    found = survey(path, lang, question_lang)
    if found.problems:
        raise problems_error(path, found.problems)
    [(id_, uses)] = Counter(example.id for example in found.examples).most_common(1)
    if uses > 1:
        raise IsdgError(
            f"{printable(path)}, question {quoted(id_)}: the id is used in {uses} languages. "
            "Select one with `lang` or `question_lang`, or give each question its own id."
        )
    return Corpus(path, tuple(found.examples), named_scorer(path), tuple(found.repairs))


def problems_error(path: Path, problems: list[Note]) -> IsdgError:
    message = f"{printable(path)}, {problems[0]}"
    if len(problems) > 1:
        command = f"isdg check {printable(shlex.quote(str(path)))}"
        message += f"\nThe file has {len(problems) - 1:,} more; `{command}` lists every problem."
    return IsdgError(message)
