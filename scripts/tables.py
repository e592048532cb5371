"""Write the tables of docs/results.md from results/: `python scripts/tables.py`.

A table stands between `<!-- FOLDER: BASELINE OTHER... -->` and `<!-- end -->`, where the names are
groups of runs in results/FOLDER. After `<!-- FOLDER by language: BARE MODEL CONTROL -->` it has a
row for each language. A row that ends in "`FOLDER`: `GROUP` less `BASELINE`" gets the group's F1
and that difference in the two cells before.
"""

import argparse
import re
from pathlib import Path
from statistics import fmean

from isdg.commands.compare import gain_cells
from isdg.core.files import write_text
from isdg.evaluation.comparing.comparison import Gain, Row, compare
from isdg.evaluation.comparing.groups import Group

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "results.md"
TABLE = re.compile(r"(<!-- ([\w-]+)( by language)?: (.+) -->\n)(?:\|.*\n)*(?=<!-- end -->)")
DIFFERENCE = re.compile(r"(?m)(?:\|[^|]*){2}(\| `([\w-]+)`: `([\w-]+)` less `([\w-]+)` \|)$")
PAPER_SETS = [f"tydiqa-{lang}" for lang in ("en", "fi", "ko", "ru")]
PAPER_XQUAD = [f"xquad-{lang}" for lang in ("en", "de", "el", "es", "hi", "ru")]
LAS = re.compile(r"^\| (\w+)_\w+ \|.* ([\d.]+) \|$", re.MULTILINE)


def with_tables(page: str) -> str:
    page = DIFFERENCE.sub(lambda found: f"| {difference(*found.groups()[1:])} {found[1]}", page)
    return TABLE.sub(lambda found: found[1] + table(*found.groups()[1:]), page)


def difference(folder: str, group: str, baseline: str) -> str:
    groups = [Group(ROOT / "results" / folder / name) for name in (baseline, group)]
    average = compare(groups)[-1]
    return f"{average.f1:.1f} | {with_interval(average.gain)}"


def with_interval(gain: Gain | None) -> str:
    return "{} ({})".format(*gain_cells(gain))


def table(folder: str, by_language: str | None, names: str) -> str:
    groups = [Group(ROOT / "results" / folder / name) for name in names.split()]
    lines = gains(groups) if by_language else scores(groups)
    header = [column for column in lines[0] if any(line.get(column) for line in lines)]
    rule = ["---"] + ["--:"] * (len(header) - 1)
    body = [[line.get(column, "") for column in header] for line in lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in [header, rule, *body])


def gains(groups: list[Group]) -> list[dict[str, str]]:
    """Returns a line for each language of XQuAD, by the parser's LAS, and then two averages."""
    treebanks = LAS.findall((ROOT / "docs" / "parsing.md").read_text(encoding="utf-8"))
    las = dict(reversed(treebanks))  # a language's first treebank counts
    *languages, everything = zip(*[iter(compare(groups))] * len(groups), strict=True)
    rows = {language(own[0]): own for own in languages}
    rows = {lang: rows[lang] for lang in sorted(rows, key=las.get, reverse=True)}
    rows["The paper's six"] = compare(groups, PAPER_XQUAD)[-len(groups) :]
    rows["All eleven"] = everything
    return [
        {
            "Language": label,
            "LAS": las.get(label, ""),
            "Bare": f"{bare.f1:.1f}",
            "ISDG": f"{model.f1:.1f}",
            "Control": f"{control.f1:.1f}",
            "ISDG less bare": with_interval(model.gain),
            "ISDG less control": with_interval(model.from_syntax),
        }
        for label, (bare, model, control) in rows.items()
    ]


def scores(groups: list[Group]) -> list[dict[str, str]]:
    """Returns a line for each group, then a line for each that the paper has figures for."""
    rows = compare(groups)
    sets = [row.sets for row in rows[:: len(groups)] if row.sets in groups[0].scores[0]]
    own = {group: rows[place :: len(groups)] for place, group in enumerate(groups)}
    lines = [cells(group, sets, own[group]) for group in groups]
    return lines + [published(sets, rows) for rows in own.values() if rows[-1].paper is not None]


def cells(group: Group, sets: list[str], rows: list[Row]) -> dict[str, str]:
    """Returns a group's line. `rows` are that group's rows, with the average last."""
    mean, seeds = rows[-1], sorted(group.per_run(sets, "f1"))
    has_more_sets = set(sets) > set(PAPER_SETS)
    return {
        "Model": f"`{group.name}`",
        **{language(row): f"{row.f1:.1f}" for row in rows[: len(sets)]},
        "First four": f"{fmean(group.per_run(PAPER_SETS, 'f1')):.1f}" if has_more_sets else "",
        "Average F1 / EM": f"{mean.f1:.1f} / {mean.exact_match:.1f}",
        "Each seed": ", ".join(f"{f1:.1f}" for f1 in seeds) if len(seeds) > 1 else "",
        **dict(zip(("F1 difference", "95% interval"), gain_cells(mean.gain), strict=True)),
    }


def published(sets: list[str], rows: list[Row]) -> dict[str, str]:
    return {
        "Model": f"The paper, for `{rows[-1].group}`",
        **{language(row): f"{row.paper:.1f}" for row in rows[: len(sets)]},
        "Average F1 / EM": f"{rows[-1].paper:.1f}",
    }


def language(row: Row) -> str:
    return row.sets.rpartition("-")[2]


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    write_text(PAGE, with_tables(PAGE.read_text(encoding="utf-8")))
