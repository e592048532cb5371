"""A table as rows of tab-separated values, each under its own column."""

from itertools import pairwise
from typing import NamedTuple

# A longer cell is a part of a page's layout: it keeps its paragraphs, and is not repeated.
_LONGEST_VALUE = 500
# Merged cells are repeated only while that makes a table at most so many times as large.
_MOST_GROWTH = 100


class Cell(NamedTuple):
    """A cell's text and the columns and rows that it spans. 0 rows means all that follow."""

    pieces: list[str]
    columns: int = 1
    rows: int = 1


def table_text(rows: list[list[Cell]]) -> str:
    grid, columns = _grid(rows)
    places = {column: place for place, column in enumerate(sorted(columns))}
    lines = []
    for row, values in zip(rows, grid, strict=True):
        if len(row) == 1 and len(values) == row[0].columns:  # no other cell shares the row
            lines.append("".join(row[0].pieces))
        elif row:
            lines.append(_line({places[at]: text for at, text in values.items() if at in places}))
    return "\n\n" + "\n\n".join(lines) + "\n\n"


def _line(values: dict[int, str]) -> str:
    """Join a row's values, which are keyed by column. A column without a value keeps its tab."""
    steps = pairwise([0, *sorted(values)])
    return "".join("\t" * min(at - before, _MOST_GROWTH) + values[at] for before, at in steps)


def _grid(rows: list[list[Cell]]) -> tuple[list[dict[int, str]], set[int]]:
    """Each row's values by column, and the columns in which some cell begins."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    columns = set()
    room = _MOST_GROWTH * sum(map(len, rows))
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[number]:
                column += 1
            below = range(number, len(rows))[: cell.rows or None]
            area = cell.columns * len(below)
            width, below = (cell.columns, below) if area <= room else (1, below[:1])
            room -= width * len(below) - 1
            text = "".join(cell.pieces).strip()
            is_value = len(text) <= _LONGEST_VALUE and "\t" not in text
            value = " ".join(filter(None, text.split("\n"))) if is_value else ""
            for covered in below:
                grid[covered].update(dict.fromkeys(range(column, column + width), value))
            grid[number][column] = value or text
            columns.add(column)
            column += width
    return grid, columns
