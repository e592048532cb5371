"""The tables in docs/results.md say what the files in results/ say, and leave no run out."""

import pytest

from isdg.commands.grid import read_grid
from isdg.commands.prepare import PrepareCLI
from isdg.evaluation.comparing.groups import comparable_model
from isdg.evaluation.runs import Run
from isdg.lightning_modules.configured import given_settings
from isdg.models.resolving import resolve_settings
from scripts import tables
from tests.conftest import ROOT

PAGE = tables.PAGE.read_text(encoding="utf-8")
NOT_BUILT_IN = {"hard-match", "early-phrases", "early-larger"}


def test_the_tables_are_current():
    assert len(tables.TABLE.findall(PAGE)) == PAGE.count("<!-- end -->") > 0
    assert len(tables.DIFFERENCE.findall(PAGE)) == PAGE.count("` less `") > 0
    assert tables.with_tables(PAGE) == PAGE, "run `python scripts/tables.py`"


@pytest.mark.parametrize(
    "folder",
    [
        *("screen", "tydiqa-xquad", "tydiqa", "tydiqa-paper-rules", "tydiqa-last-epoch"),
        *("mlqa-dev", "squad-xquad", "squad-mlqa-dev"),
    ],
)
def test_every_run_is_in_a_table(folder):
    found = tables.TABLE.findall(PAGE)
    shown = {name for _, own, names in found if own == folder for name in names.split()}
    shown -= {name for name in shown if name.endswith("attention.json")}
    assert shown == {path.name for path in (ROOT / "results" / folder).iterdir()}


@pytest.mark.parametrize(
    ("name", "runs"),
    [
        ("minilm-variants", "tydiqa/minilm-*"),
        ("mbert-tydiqa", "tydiqa/mbert-*/seed-*"),
        ("mbert-unfrozen", "tydiqa/mbert-unfrozen-*"),
        ("minilm-squad", "squad-xquad/minilm-*"),
        ("screen", "screen/*/held-out"),
        ("distilled-xquad", "tydiqa-xquad/*/seed-*"),
    ],
)
def test_a_shipped_grid_gives_the_settings_of_every_kept_run(backbone, monkeypatch, name, runs):
    monkeypatch.chdir(ROOT)
    cells = read_grid(ROOT / "configs" / "grid" / f"{name}.yaml")
    grid = {cell.folder.parent.name: cell.options for cell in cells}
    kept = list((ROOT / "results").glob(f"{runs}/**/results.json"))
    assert kept
    parser = PrepareCLI(["prepare", f"--model.backbone={backbone}"]).parser
    for path in kept:
        if (variant := path.relative_to(ROOT / "results").parts[1]) in NOT_BUILT_IN:
            continue
        cell = parser.parse_args(grid[variant])
        given = parser.parse_args(grid[variant], defaults=False).as_dict()["model"]
        settings = resolve_settings(given_settings(given), None, "backbone")
        config = Run(path.parent).read_config()
        used, shipped = map(comparable_model, (config["model"], cell.model.as_dict() | settings))
        for encoder in (used["encoder"], shipped["encoder"]):
            if encoder["fusion"] == "auto":  # these backbones have no span head
                encoder["fusion"] = "replace"
        assert used == shipped, path
        assert config["trainer"]["max_epochs"] == cell.trainer.max_epochs
        assert config["trainer"]["accumulate_grad_batches"] == cell.trainer.accumulate_grad_batches
        assert config["data"]["batch_size"] == cell.data.batch_size
