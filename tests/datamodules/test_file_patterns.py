"""Folders and patterns as sets, and the configs of the whole benchmarks."""

from itertools import product
from pathlib import Path

import pytest

from isdg.core.errors import IsdgError
from isdg.corpora.benchmark_files import TYDI_NAMES
from isdg.datamodules.data_files import named_files
from isdg.datamodules.file_patterns import expanded
from isdg.evaluation.report.page import render_report
from isdg.evaluation.runs import Run
from tests.support.builders import write_squad
from tests.support.open_domain import write_xqa
from tests.support.project import results

MLQA = ["ar", "de", "en", "es", "hi", "vi", "zh"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(*names, ids=("q",)):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_squad(path, [(name, "Q?", "b", "b") for name in ids])


def names(given):
    return {name: file.path for name, file in expanded(named_files({"x": given}, "test")).items()}


def test_a_folder_gives_a_set_for_each_file_of_questions():
    write("d/a.json", "d/more/b.csv", "d/.hidden.json", "d/LICENSE.txt", "d/~$a.xlsx")
    assert names("d") == {"x-a": "d/a.json", "x-b": "d/more/b.csv"}


def test_files_without_questions_are_skipped_and_named_but_damaged_ones_are_not(caplog):
    write("d/a.json")
    Path("d/dataset_info.json").write_text('{"features": {"question": {"dtype": "string"}}}')
    Path("d/labels.json").write_text('["yes", "no"]')
    Path("d/sizes.csv").write_text("split,rows\ntest,1\n")
    Path("d/cut.json").write_text('{"data": [')
    Path("d/passages-lost.csv").write_text("question\nWo?\n")
    for given in ("d", "d/*"):
        caplog.clear()
        assert list(names(given)) == ["x-a", "x-cut", "x-passages-lost"]
        assert "d/dataset_info.json, d/labels.json, d/sizes.csv" in caplog.text


def test_sets_are_named_and_selected_by_their_language():
    write("xquad.de.json", "xquad.th.json", "odd[1].json")
    assert list(names("xquad.*.json")) == ["x-de", "x-th"]
    assert list(names({"path": "xquad.*", "lang": "Thai"})) == ["x-th"]
    assert names("odd[1].json") == {"x": "odd[1].json"}
    with pytest.raises(IsdgError, match=r"mlqa\*: no file of questions"):
        names("mlqa*")


def test_both_halves_of_an_xqa_split_are_one_set():
    for lang in ("de", "fr"):
        write_xqa(Path("xqa", lang), [("Q?", ["b"], ["b"])])
    assert names("xqa/*/dev*") == {"x-de": "xqa/de/dev.txt", "x-fr": "xqa/fr/dev.txt"}
    assert names("xqa/de") == {"x": "xqa/de"}


def test_each_whole_benchmark_is_one_config_and_mlqa_is_a_matrix(project):
    write(*(f"data/mlqa/test/test-context-{a}-question-{b}.json" for a, b in product(MLQA, MLQA)))
    write("data/xquad/xquad.ro.json", "data/xquad/xquad.th.json")
    nine = [name for name in TYDI_NAMES if name not in ("japanese", "thai")]
    write("data/tydiqa/tydiqa-goldp-v1.1-dev.json", ids=[f"{name}-1" for name in nine])
    checkpoint = f"--ckpt_path={Path(__file__).parents[1] / 'fixtures' / 'run-v2'}"

    def tested(name):
        return project.run(
            "test", checkpoint, "--data.train=null", "-c", f"configs/benchmark/{name}.yaml"
        )

    assert list(results(tested("xquad"))["sets"]) == ["xquad-ro", "xquad-th"]
    assert len(results(tested("tydiqa"))["sets"]) == 9
    run = tested("mlqa")
    assert {row["scorer"] for row in results(run)["sets"].values()} == {"mlqa"}
    lines = [line.split() for line in project.out.splitlines() if line]
    assert (lines[0][-7:], lines[2], len(lines)) == (MLQA, ["de", *["100.0/100.0"] * 7], 11)
    page = render_report(Run(run))
    assert (page.count("<td>100.0/100.0</td>"), page.count("<details>")) == (49, 49)
