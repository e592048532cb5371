"""Tables for the terminal, Markdown and LaTeX, in which every cell stays text."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from tabulate import tabulate

from isdg.core.display import printable
from isdg.evaluation.averages import Sets, averages, benchmark_of, is_cross_language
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
    """Set the first `labels` columns left, and the rest right. LaTeX needs booktabs."""
    escape = {"terminal": printable, "markdown": _markdown_text, "latex": _latex_text}[style]
    cells = [[escape(cell) for cell in row] for row in (header, *rows)]
    sides = ["left"] * labels + ["right"] * (len(header) - labels)
    if style == "terminal":  # tabulate would widen each column whose title is given as a header
        return tabulate(cells, tablefmt="plain", disable_numparse=True, colalign=sides)
    if style == "markdown":
        cells.insert(1, ["---" if side == "left" else "--:" for side in sides])
        return "\n".join(f"| {' | '.join(row)} |" for row in cells)
    head, *body = (" & ".join(row) + r" \\" for row in cells)
    begin = r"\begin{tabular}{" + "".join(side[0] for side in sides) + "}"
    return "\n".join(
        [begin, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    )


def score_table(sets: Sets, style: Style = "terminal") -> str:
    """Show a run's scores: any matrices of language pairs, and then the sets and their averages."""
    matrices = language_matrices(sets)
    rows = [
        [
            label,
            languages(sets[name]),
            sets[name]["scorer"],
            str(row["questions"]),
            *_figures(row),
            f"{row['oracle_capped']['exact_match']:.1f}" if label == name else "",
        ]
        for name in sets_with_a_row(sets, matrices)
        for label, row in with_kinds(name, sets[name]).items()
    ]
    rows += [[mean["label"], mean["langs"], "", "", *_figures(mean), ""] for mean in averages(sets)]
    header = ["Set", "Language", "Scorer", "Questions", "F1", "EM", "Oracle EM"]
    tables = [table(one.header, one.rows, style, labels=1) for one in matrices]
    return "\n\n".join([*tables, table(header, rows, style, labels=3)])


class LanguageMatrix(NamedTuple):
    """The scores of the sets `names`, with a row for each language of the contexts."""

    header: list[str]
    rows: list[list[str]]
    names: list[str]


def language_matrices(sets: Sets) -> list[LanguageMatrix]:
    """Make a matrix of each benchmark that has several cross-language sets.

    The benchmark must have one scorer, and at most one set for each pair of languages.
    """
    matrices = []
    for benchmark in dict.fromkeys(map(benchmark_of, sets)):
        names = [name for name in sets if benchmark_of(name) == benchmark]
        own = [sets[name] for name in names]
        cells = {(row["lang"], row["question_lang"]): "/".join(_figures(row)) for row in own}
        regular = len(cells) == len(own) and all(map(all, cells))
        scorer, *others = {row["scorer"] for row in own}
        if regular and not others and sum(map(is_cross_language, own)) > 1:
            contexts, questions = (sorted(set(langs)) for langs in zip(*cells, strict=True))
            header = [f"{benchmark} F1/EM ({scorer}), asked in:", *questions]
            rows = [[one, *(cells.get((one, lang), "") for lang in questions)] for one in contexts]
            matrices.append(LanguageMatrix(header, rows, names))
    return matrices


def sets_with_a_row(sets: Sets, matrices: Sequence[LanguageMatrix]) -> list[str]:
    """The sets of a large matrix are not listed again below it."""
    shown = {name for one in matrices if len(one.names) > 12 for name in one.names}
    return [name for name in sets if name not in shown]


def with_kinds(name: str, scores: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """Return a set's rows by label: all its questions, then the answerable and unanswerable."""
    return {name: scores} | {f"{name}, {kind}": part for kind, part in by_kind(scores).items()}


def languages(row: Mapping[str, Any]) -> str:
    """Name the languages of a set, given its entry in results.json."""
    context, question = row["lang"] or "?", row["question_lang"] or "?"
    return context if context == question else f"{context} (asked in {question})"


def _markdown_text(value: object) -> str:
    return re.sub(r"[\\|*_`<>&$~\[\]]", r"\\\g<0>", printable(value))


def _latex_text(value: object) -> str:
    return printable(value).translate(_LATEX)


def _figures(row: Mapping[str, Any]) -> list[str]:
    return [f"{row['f1']:.1f}", f"{row['exact_match']:.1f}"]
