"""A table with all of its rows and columns in their places, and the questions in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from isdg.core.errors import QuestionError
from isdg.corpora.fields import Columns, Row
from isdg.corpora.label_studio import with_spans

if TYPE_CHECKING:
    from isdg.corpora.workbooks import Sheet

HEADER_WITHIN_LINES = 50


class TableRow(NamedTuple):
    """The cells that are not empty, by column from 0, and why the row is faulty if it is."""

    cells: Mapping[int, str]
    fault: QuestionError | None = None


BLANK = TableRow({})


@dataclass(frozen=True, kw_only=True)
class Table:
    """A table whose blank rows and columns keep their places.

    names:      one for every column that a row uses; empty where it has no heading
    titles:     the rows above the header
    has_header: false for records, which name their own cells
    overrun:    the fault of the first row whose end cannot be told
    sheet:      where the table is, if it is from a workbook
    """

    names: tuple[str, ...]
    rows: Sequence[TableRow]
    titles: Sequence[TableRow] = ()
    has_header: bool = True
    delimiter: str = ","
    overrun: QuestionError | None = None
    sheet: "Sheet | None" = None

    @classmethod
    def below(cls, header: int, rows: list[TableRow], **source: Any) -> "Table":
        """The table whose headings are in `rows[header]`."""
        width = 1 + max(max(row.cells, default=0) for row in rows[header:])
        names = tuple(str(rows[header].cells.get(index, "")) for index in range(width))
        return cls(names=names, rows=rows[header + 1 :], titles=rows[:header], **source)

    @property
    def first(self) -> int:
        """The number of the first of `rows`, as a spreadsheet shows it."""
        return len(self.titles) + self.has_header + 1

    def repeats_header(self, row: TableRow, columns: Columns) -> bool:
        """Whether the row is the header again, as in files that are joined end to end."""
        used = (index for _, index in columns.layout(self.names))
        return all(_trimmed(row.cells.get(i, "")) == _trimmed(self.names[i]) for i in used)

    def questions(self, columns: Columns) -> Iterator[Row]:
        """The fields of each row. Blank rows, notes beside the table and headers are skipped."""
        if self.overrun:
            raise self.overrun
        for row in self.rows:
            if row.fault:  # only its first cell is sure to be under its own heading
                opening = {0: row.cells.get(0, "").strip('"')}
                yield {"id": columns.cells(self.names, opening).get("id"), "fault": row.fault}
                continue
            is_filled = any(self.names[i] and cell.strip() for i, cell in row.cells.items())
            if is_filled and not self.repeats_header(row, columns):
                yield with_spans(columns.cells(self.names, row.cells), row.cells.values())


def _trimmed(cell: str) -> str:
    return cell[:200].strip('\ufeff "').lower()
