"""Write the tables of docs/results.md from results/: `python scripts/tables.py`.

A table stands between `<!-- FOLDER: BASELINE OTHER... -->` and `<!-- end -->`, where the names are
groups of runs in results/FOLDER. `<!-- FOLDER: RUN/attention.json -->` gives a run's attention
distances instead, and the folder `screen` has columns of its own. A row that ends in
"`FOLDER`: `GROUP` less `BASELINE`" gets that difference in the cell before; with " on four" after
it, over the paper's four languages of TyDi.
"""

import json
import re
from pathlib import Path
from statistics import fmean
from typing import Any

from isdg.commands.compare import gain_cells
from isdg.core.files import write_text
from isdg.evaluation.comparing.comparison import Row, compare
from isdg.evaluation.comparing.groups import Group
from isdg.evaluation.runs import Run

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "results.md"
TABLE = re.compile(r"(<!-- ([\w-]+): (.+) -->\n)(?:\|.*\n)*(?=<!-- end -->)")
DIFFERENCE = re.compile(
    r"\|[^|]*(\| `([\w-]+)`: `([\w-]+)` less `([\w-]+)`( on four)? \|)$", re.MULTILINE
)
FOUR = [f"tydiqa-{lang}" for lang in ("en", "fi", "ko", "ru")]


def with_tables(page: str) -> str:
    page = DIFFERENCE.sub(lambda found: f"| {difference(*found.groups()[1:])} {found[1]}", page)
    return TABLE.sub(lambda found: found[1] + table(found[2], found[3].split()), page)


def difference(folder: str, group: str, baseline: str, on_four: str | None) -> str:
    groups = [Group(ROOT / "results" / folder / name) for name in (baseline, group)]
    for one in groups if on_four else ():
        one.scores = [{name: sets[name] for name in FOUR} for sets in one.scores]
    mean = compare(groups)[-1]
    return "{} ({})".format(*gain_cells(mean.gain))


def table(folder: str, names: list[str]) -> str:
    paths = [ROOT / "results" / folder / name for name in names]
    if paths[0].name == "attention.json":
        lines = attention(paths[0])
    else:
        lines = screen(paths) if folder == "screen" else scores(paths)
    header = [column for column in lines[0] if any(line.get(column) for line in lines)]
    rule = ["---"] + ["--:"] * (len(header) - 1)
    body = [[line.get(column, "") for column in header] for line in lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in [header, rule, *body])


def scores(paths: list[Path]) -> list[dict[str, str]]:
    """A line for each group and for its like in the paper, and a column of F1 for each language."""
    groups = [Group(path) for path in paths]
    rows = compare(groups)
    sets = [row.sets for row in rows[:: len(groups)] if row.sets in groups[0].scores[0]]
    own = {group: rows[place :: len(groups)] for place, group in enumerate(groups)}
    lines = [cells(group, sets, own[group]) for group in groups]
    return lines + [published(sets, rows) for rows in own.values() if rows[-1].paper is not None]


def cells(group: Group, sets: list[str], rows: list[Row]) -> dict[str, str]:
    """rows: the group's own, with the average last"""
    mean, seeds = rows[-1], sorted(group.per_run(sets, "f1"))
    return {
        "Model": f"`{group.name}`",
        **{language(row): f"{row.f1:.1f}" for row in rows[: len(sets)]},
        "First four": f"{fmean(group.per_run(FOUR, 'f1')):.1f}" if set(sets) > set(FOUR) else "",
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


def screen(paths: list[Path]) -> list[dict[str, str]]:
    """A line for each variant. Its twin in results/screen-flat is the same weights with `flat`."""
    rows = {(row.group, row.sets): row for row in compare([Group(path) for path in paths])}
    lines = []
    for path in paths:
        same = rows[path.name, "same-language average"]
        flat = path.parent.with_name("screen-flat") / path.name
        figures = zip(*(screen_figures(one) for one in (path, flat) if one.exists()), strict=True)
        columns = ("Held-out English", "MLQA", "MLQA across languages")
        lines.append(
            {"Model": f"`{path.name}`"}
            | {name: " / ".join(pair) for name, pair in zip(columns, figures, strict=True)}
            | dict(zip(("MLQA difference", "95% interval"), gain_cells(same.gain), strict=True))
        )
    return lines


def screen_figures(path: Path) -> list[str]:
    held_out, test = (Run(path / name).read_results() for name in ("held-out", "mlqa"))
    return [f"{one['f1']:.1f}" for one in (held_out["average"], *test["averages"])]


def attention(path: Path) -> list[dict[str, str]]:
    """A line for each set. Chance is the same for both components, which see the same windows."""
    sets = json.loads(path.read_text(encoding="utf-8"))["sets"]
    return [{"Language": row["lang"], **reach(row["components"])} for row in sets.values()]


def reach(components: dict[str, dict[str, Any]]) -> dict[str, str]:
    block, backbone = components["global"], components["backbone"]
    return {
        "Distance: global": f"{block['mean']:.1f}",
        "Distance: backbone": f"{backbone['mean']:.1f}",
        "Distance: chance": f"{backbone['mean_by_chance']:.1f}",
        "Outside: global": f"{block['outside_sentence']:.0%}",
        "Outside: backbone": f"{backbone['outside_sentence']:.0%}",
        "Outside: chance": f"{backbone['outside_sentence_by_chance']:.0%}",
    }


if __name__ == "__main__":
    write_text(PAGE, with_tables(PAGE.read_text(encoding="utf-8")))
