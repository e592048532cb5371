"""Scripts that stand outside the package still fit it."""

import runpy
import sys

import pytest

from tests.conftest import ROOT
from tests.support.toy_embedder import save_embedder


@pytest.fixture(autouse=True)
def benchmarks_importable(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")


def test_the_collection_benchmark_searches_its_files(tmp_path):
    ask = runpy.run_path(str(ROOT / "benchmarks/collection.py"))["ask"]
    (folder := tmp_path / "files").mkdir()
    (folder / "pump.txt").write_text("Pump 77 leaks.")
    figures = ask(folder, str(save_embedder(tmp_path / "embedder")), ["first"])
    assert set(figures) == {"first", "first_embedding"}


@pytest.mark.parametrize("script", ["benchmarks/attention_cost.py", "scripts/tables.py"])
def test_help_describes_a_script_and_runs_nothing(script, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [script, "--help"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(ROOT / script), run_name="__main__")
    assert capsys.readouterr().out.startswith("usage:")


def test_the_fine_tuning_benchmark_ignores_what_libraries_print(backbone, monkeypatch, capsys):
    output = b'[INFO] Running in WANDB offline mode\n{"seconds":2,"peak":1,"checkpoint_mb":3}\n'
    monkeypatch.setattr("subprocess.check_output", lambda *_, **__: output)
    options = ["sample:train.en.json", f"--backbone={backbone}", "--only=lora", "--json"]
    monkeypatch.setattr(sys, "argv", ["fine_tuning.py", *options])
    runpy.run_path(str(ROOT / "benchmarks/fine_tuning.py"), run_name="__main__")
    assert '"lora_checkpoint_mb": 3' in capsys.readouterr().out
