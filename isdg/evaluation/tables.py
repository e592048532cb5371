"""Tables for the terminal, Markdown and LaTeX, in which every cell stays text."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from tabulate import DataRow, Line, TableFormat, tabulate

from isdg.core.display import printable
from isdg.evaluation.averages import LanguageMatrix, Sets, averages, language_matrices, rows_beside
from isdg.evaluation.scoring import by_kind

Style = Literal["terminal", "markdown", "latex"]

_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        # After the `\\` that ends a row, `[` and `*` would be read as its options.
        **{character: f"{{{character}}}" for character in "[*`"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


def table(
    header: Sequence[str], rows: Sequence[Sequence[str]], style: Style = "terminal", *, labels: int
) -> str:
    """The first `labels` columns are set left, and the figures after them right.

    LaTeX needs the booktabs package.
    """
    escape = {"terminal": printable, "markdown": markdown_text, "latex": latex_text}[style]
    header, *rows = ([escape(cell) for cell in row] for row in (header, *rows))
    sides = ["left"] * labels + ["right"] * (len(header) - labels)
    if style == "terminal":  # tabulate would widen each column whose title is given as a header
        return tabulate([header, *rows], tablefmt="plain", disable_numparse=True, colalign=sides)
    form = _markdown(sides) if style == "markdown" else _booktabs(sides)
    return tabulate(rows, header, form, disable_numparse=True, stralign=None)


def score_table(sets: Mapping[str, Mapping[str, Any]], style: Style = "terminal") -> str:
    """sets: as in results.json"""
    matrices = language_matrices(sets)
    rows = [
        [
            label,
            languages(sets[name]),
            sets[name]["scorer"],
            str(row["questions"]),
            *_figures(row["f1"], row["exact_match"]),
            f"{row['oracle_capped']['exact_match']:.1f}" if label == name else "",
        ]
        for name in rows_beside(matrices, sets)
        for label, row in with_kinds(name, sets[name]).items()
    ]
    rows += [
        [mean["label"], mean["langs"], "", "", *_figures(mean["f1"], mean["exact_match"]), ""]
        for mean in averages(sets)
    ]
    header = ["Set", "Language", "Scorer", "Questions", "F1", "EM", "Oracle EM"]
    tables = [table(*matrix_cells(one, sets), style, labels=1) for one in matrices]
    return "\n\n".join([*tables, table(header, rows, style, labels=3)])


def with_kinds(name: str, scores: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """A set's rows by their labels: its own, then its answerable and its unanswerable questions."""
    return {name: scores} | {f"{name}, {kind}": part for kind, part in by_kind(scores).items()}


def matrix_cells(matrix: LanguageMatrix, sets: Sets) -> tuple[list[str], list[list[str]]]:
    """A row for each language of the contexts, and a column for each of the questions."""

    def cell(context: str, question: str) -> str:
        row = sets.get(matrix.names.get((context, question), ""))
        return "/".join(_figures(row["f1"], row["exact_match"])) if row else ""

    scorer = sets[next(iter(matrix.names.values()))]["scorer"]
    corner = f"{matrix.benchmark} F1/EM ({scorer}), asked in:"
    rows = [[one, *(cell(one, asked) for asked in matrix.questions)] for one in matrix.contexts]
    return [corner, *matrix.questions], rows


def languages(row: Mapping[str, Any]) -> str:
    """row: a set's entry in results.json"""
    context, question = row["lang"] or "?", row["question_lang"] or "?"
    return context if context == question else f"{context} (asked in {question})"


def markdown_text(value: object) -> str:
    return re.sub(r"[\\|*_`<>&$~\[\]]", r"\\\g<0>", printable(value))


def latex_text(value: object) -> str:
    return printable(value).translate(_LATEX)


def _figures(*values: float) -> list[str]:
    return [f"{value:.1f}" for value in values]


def _markdown(sides: Sequence[str]) -> TableFormat:
    rule = " | ".join("---" if side == "left" else "--:" for side in sides)
    row = DataRow("| ", " | ", " |")
    return TableFormat(None, _line(f"| {rule} |"), None, None, row, row, 0, None)


def _booktabs(sides: Sequence[str]) -> TableFormat:
    columns = "".join(side[0] for side in sides)
    top = _line(f"\\begin{{tabular}}{{{columns}}}\n\\toprule")
    bottom, row = _line("\\bottomrule\n\\end{tabular}"), DataRow("", " & ", r" \\")
    return TableFormat(top, _line(r"\midrule"), None, bottom, row, row, 0, None)


def _line(text: str) -> Line:
    return Line(text, "", "", "")
