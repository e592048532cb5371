"""Every shipped experiment runs for two steps, on tiny files at the paths that it names."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from isdg.commands.grid import read_grid
from tests.conftest import ROOT
from tests.support.builders import write_squad
from tests.support.open_domain import TINY_DOCUMENTQA, write_vectors, write_xqa
from tests.support.project import checkpoint, predictions, results
from tests.support.toy_tagger import save_ruler

MBERT, DOCQA = "data/xqa thesis/mbert", "data/xqa thesis/documentqa"
# A step that starts with `+` goes on from the first. Overlays that do not meet share a run.
EXPERIMENTS = {
    "mbert": [f"{MBERT} ablation/isdg", f"+{MBERT} thesis/bilingual"],
    "joint": [f"{MBERT} thesis/joint ablation/tagged-pos ablation/no-question-training"],
    "translated": [
        f"{MBERT} thesis/translate-train thesis/translate-test ablation/tagged-entities"
    ],
    "tydi": [f"{MBERT} thesis/tydi thesis/transfer ablation/hard ablation/entity-embedding"],
    "muse": [
        f"{DOCQA} vectors/muse thesis/rankers",
        f"+{DOCQA} vectors/muse thesis/continued-links",
        f"+{DOCQA} vectors/muse thesis/continued-did-you-know",
    ],
    "glove": [f"{DOCQA} vectors/glove ablation/no-question-both"],
    "vecmap": [f"{DOCQA} vectors/vecmap ablation/no-question-testing"],
    "polyglot": [f"{DOCQA} vectors/polyglot"],
    "cpu": ["data/squad-vectors thesis/documentqa-cpu"],
    "open": ["data/xquad-open data/xquad-open-rankers backbone/minilm ablation/scrambled"],
    "screen": ["data/screen ablation/early ablation/no-syntax"],
    "xquad": ["data/tydiqa-to-xquad"],
    "korean": [
        "data/tydiqa data/mlqa-dev backbone/mbert ablation/gated",
        "+data/tydiqa-korean",
    ],
}
GRID = "grid/minilm-tydiqa"


def merged(names):
    settings = {"data": {}, "model": {}}
    for name in names:
        for section, values in yaml.safe_load(
            (ROOT / "configs" / f"{name}.yaml").read_text()
        ).items():
            settings.setdefault(section, {}).update(values)
    return settings


def write_files(data, width):
    """Three questions in each file, and samples cut to two, which are returned as options."""
    options = []
    for split in ("train", "val", "test", "predict"):
        files = data.get(split, {})
        for file in files.values():
            path = Path(file["path"])
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".txt":
                rows = [("Q <Query>?", ["B"], [f"a B {i}", "c"]) for i in range(3)]
                write_xqa(path.parent, rows, path.stem)
            else:
                names = (
                    ["english", "finnish", "korean", "russian"] if "tydiqa" in path.name else ["q"]
                )
                write_squad(
                    path, [(f"{n}-{i}", "Q?", f"a B {i}", "B") for n in names for i in range(3)]
                )
            file |= {"sample": 2} if "sample" in file else {}
        if any("sample" in file for file in files.values()):
            options.append(f"--data.{split}={json.dumps(files)}")
    for path in map(Path, data.get("vectors", {}).values()):
        write_vectors(path, width=width)
        if path.suffix == ".pkl":
            path.write_bytes(pickle.dumps((["a"], np.ones((1, width))), protocol=2))
    return options


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_it_trains_and_tests(project, backbone, monkeypatch, experiment):
    monkeypatch.chdir(project.folder)
    quiet = json.loads(project.config.read_text())
    project.config.write_text(json.dumps({name: quiet[name] for name in ("trainer", "wandb")}))
    runs = []
    for step in EXPERIMENTS[experiment]:
        names = step.lstrip("+").split()
        model, data = (merged(names)[section] for section in ("model", "data"))
        options = [f"--config=configs/{name}.yaml" for name in names]
        options += write_files(data, model.get("documentqa", {}).get("vector_width", 300))
        options += TINY_DOCUMENTQA if "reader" in model else [f"--model.backbone={backbone}"]
        options += ["--data.parser=flat", "--data.batch_size=1", "--trainer.max_steps=2"]
        options += ["--trainer.check_val_every_n_epoch=1"]
        if "entit" in step:
            options.append(f"--data.tagger={save_ruler(project.folder / 'ruler')}")
        if step.startswith("+"):
            options += [f"--init_from={runs[0]}"]
            options += ["-c", "configs/ablation/isdg.yaml"] if "mbert" in step else []
        runs.append(project.run("fit", *options))
        assert checkpoint(runs[-1])["global_step"] == 2
        tested = results(project.run("test", *options, f"--ckpt_path={runs[-1]}"))["sets"]
        assert {name: row["oracle"]["f1"] for name, row in tested.items()} == dict.fromkeys(
            data["test"], 100
        )
        for name in data.get("predict", ()):
            assert len(predictions(project.run("predict", *options, "--ckpt_path=best"), name)) == 3


def test_a_cell_of_the_shipped_grid_trains(project, backbone, monkeypatch):
    monkeypatch.chdir(project.folder)
    write_files(merged(["data/tydiqa"])["data"], 0)
    cell = read_grid(ROOT / "configs" / f"{GRID}.yaml")[-1]
    status, _, err = project.attempt(
        "fit", *cell.options, f"--model.backbone={backbone}", "--data.parser=flat"
    )
    assert status == 0, err
    assert checkpoint(max(cell.folder.iterdir()))["global_step"] == 2


def test_the_papers_tables_share_their_cells_and_stand_beside_its_figures(
    project, backbone, monkeypatch
):
    grids = [read_grid(ROOT / "configs" / "grid" / f"paper-table-{n}.yaml") for n in (1, 2, 3)]
    cells = {cell.folder: cell.options for grid in grids for cell in grid}
    assert ([len(grid) for grid in grids], len(cells)) == ([6, 12, 12], 18)
    assert all(cells[cell.folder] == cell.options for grid in grids for cell in grid)

    monkeypatch.chdir(project.folder)
    write_files(merged(["data/tydiqa"])["data"], 0)
    shutil.copytree(backbone, "google-bert/bert-base-multilingual-cased")
    pair = [cell for cell in grids[1] if cell.folder.parent.name.startswith("tydiqa-mbert")]
    small = [
        '--data.parser={"class_path": "tests.support.extensions.Chain"}',
        "--trainer.max_epochs=1",
    ]
    small += ["--wandb.mode=disabled", "--attention_batches=0"]
    for cell in pair:
        for command in (["fit"], ["test", "--ckpt_path=best"]):
            status, _, err = project.isdg(*command, *cell.options, *small)
            assert status == 0, err
    table = project.isdg("compare", *(cell.folder.parent for cell in pair))[1]
    assert "74.3" in table and "74.4" in table
