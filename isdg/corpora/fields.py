"""The fields of a question, and which of a file's columns or keys holds each."""

import logging
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from isdg.core.display import first_few, quoted
from isdg.core.errors import IsdgError, QuestionError
from isdg.core.languages import language_code

log = logging.getLogger(__name__)

Place = TypeVar("Place")

# A question as its file gives it: values not yet checked, under the keys of `_SPELLINGS`.
# A format may add `article`, the contexts of a SQuAD entry; `aliases`, answers that are only
# scored; and `fault`, the QuestionError of a row that could not be read.
Row = dict[str, Any]

# The spellings after a bar count only where a file has none of those before it.
_SPELLINGS = {
    "id": "qid | id | questionid",
    "question": "question questiontext | questions",
    "context": "context | text | contexts",
    "answer": "answer answers answertext answerstext",
    "answer_start": "answerstart answersanswerstart answerstarts | answerstartchar answerstartindex"
    " answeroffset | start answersstart | startchar charstart startoffset | startindex startidx"
    " | startpos startposition | offset",
    "is_impossible": "isimpossible",
    "lang": "lang contextlang contextlanguage | language",
    "question_lang": "questionlang questionlanguage",
    "title": "title",
    "document_id": "documentid",
}


class MissingColumn(IsdgError):
    """A file lacks a column or key that is needed."""


class Columns:
    """Finds the fields among a file's columns or keys.

    `chosen` maps fields to the file's own names for them. An empty name ignores that field.
    """

    def __init__(
        self,
        chosen: Mapping[str, str] | None = None,
        needed: tuple[str, ...] = ("question", "context"),
    ) -> None:
        self.needed = needed
        self.chosen = {field: str(name) for field, name in (chosen or {}).items()}
        self._layouts: dict[tuple[str, ...], list[tuple[str, int]]] = {}
        self._rejected: tuple[str, ...] = ()
        if unknown := self.chosen.keys() - _SPELLINGS.keys():
            raise IsdgError(
                f"`columns` names {quoted(min(map(str, unknown)))}, which is not a field. Give the "
                f"field first, as in context=review; the fields are {', '.join(_SPELLINGS)}."
            )

    def row(self, record: Mapping[str, Any]) -> Row:
        return self.cells(tuple(record), dict(enumerate(record.values())))

    def cells(self, names: tuple[str, ...], values: Mapping[int, Any]) -> Row:
        row: Row = {}
        for field, index in self.layout(names):
            value = values.get(index)
            if value is None or (isinstance(value, float) and math.isnan(value)):
                continue
            if row.setdefault(field, value) != value and field != "title":
                message = f"two columns or keys both give `{field}`. Choose one with `columns`."
                row["fault"] = QuestionError("bad-field", message)
        return row

    def layout(self, names: tuple[str, ...]) -> list[tuple[str, int]]:
        """Pair each field with the index of each name that holds it."""
        if names not in self._layouts:
            self._layouts[names] = self._match(names)
        return self._layouts[names]

    def is_header(self, names: tuple[str, ...]) -> bool:
        if dict(self._match(names)).keys() >= set(self.needed):
            return True
        self._rejected = max(self._rejected, names, key=self._likeness_to_header)
        return False

    def find_header(self, lines: Iterable[tuple[Place, tuple[str, ...]]]) -> Place | None:
        """Find the first header's place. "Questions" alone is a title if a header follows it."""
        title = None
        for place, names in lines:
            if self.is_header(names):
                if [_key(name) for name in names if name.strip()] != ["questions"]:
                    return place
                title = place if title is None else title
        return title

    def has(self, field: str) -> bool:
        """Whether a column or key that was read so far holds the field."""
        return any(field in dict(layout) for layout in self._layouts.values())

    def false_languages(self, values: Iterable[Any]) -> set[str]:
        """Find the values to ignore in a `language` column, which may be about something else.

        If most of them name no language, `Java` is not taken for Javanese either.
        """
        keys = {
            _key(names[index])
            for names, layout in self._layouts.items()
            for field, index in layout
            if field == "lang"
        }
        if "lang" in self.chosen or keys != {"language"}:
            return set()
        counts = Counter(value for value in values if isinstance(value, str) and value.strip())
        false = {value for value in counts if not _is_language(value)}
        if 2 * sum(counts[value] for value in false) > counts.total():
            false = set(counts)
        if false:
            log.warning(
                "warning: these values of the `language` column are not taken for languages of "
                f"text, and are ignored: {first_few(map(quoted, sorted(false)), 10)}."
            )
        return false

    def check_found(self) -> None:
        """Raise IsdgError if the file, once read, lacked a column that is needed or chosen."""
        if self._lacking(self._layouts):
            raise self._error(list(self._layouts))

    def no_header(self) -> IsdgError:
        """Make the error for a table in which `is_header` accepted no row."""
        return self._error([self._rejected])

    def _lacking(self, headers: Iterable[tuple[str, ...]]) -> list[str]:
        found = {field for names in headers for field, _ in self.layout(names)}
        wanted = [*self.needed, *(field for field, name in self.chosen.items() if name)]
        return [field for field in dict.fromkeys(wanted) if field not in found]

    def _error(self, headers: list[tuple[str, ...]]) -> IsdgError:
        fields = self._lacking(headers)
        lacks = (quoted(self.chosen[f]) if f in self.chosen else f"`{f}`" for f in fields)
        names = dict.fromkeys(name for names in headers for name in names if name.strip())
        return MissingColumn(
            f"it has no {' and no '.join(lacks)} column or key; it has "
            f"{first_few((quoted(name, 40) for name in names), 30) or 'none'}. Say which to use: "
            f"--columns {','.join(f'{field}=NAME' for field in fields)} on the command line, or "
            "`columns` in a config."
        )

    def _match(self, names: tuple[str, ...]) -> list[tuple[str, int]]:
        keys = list(map(_key, names))
        places: dict[str, list[int]] = {}
        for field, name in self.chosen.items():
            exact = [i for i, other in enumerate(names) if name and other == name]
            places[field] = exact or [i for i, key in enumerate(keys) if key and key == _key(name)]
        taken = {index for indices in places.values() for index in indices}

        def first(spellings: str) -> list[int]:
            ranks = (
                [i for i, key in enumerate(keys) if key in rank and i not in taken]
                for rank in map(str.split, spellings.split("|"))
            )
            return next(filter(None, ranks), [])

        places = {field: first(spellings) for field, spellings in _SPELLINGS.items()} | places
        # Haystack's tables call the answer `text`, which is the context in Label Studio's.
        if places["answer_start"] and not places["answer"] and "answer" not in self.chosen:
            places["answer"] = [i for i in first("text") if i not in places["context"]]
        return [(field, index) for field, indices in places.items() for index in indices]

    def _likeness_to_header(self, names: tuple[str, ...]) -> tuple[int, int]:
        return len(self._match(names)), sum(0 < len(name.strip()) < 30 for name in names)


def _key(name: str) -> str:
    """Reduce a name so that its case, spaces and punctuation do not matter."""
    return re.sub(r"[\W_]", "", name[:100]).lower()


def _is_language(text: str) -> bool:
    from langcodes import tag_is_valid

    try:
        return tag_is_valid(language_code(text) or "und")
    except QuestionError:
        return False


def as_name(value: Any) -> str:
    """Read a document's name. It is only a label, so a faulty one is mended and not refused."""
    return value.strip().encode(errors="replace").decode() if isinstance(value, str) else ""
