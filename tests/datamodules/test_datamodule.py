import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isdg.datamodules.batching import TrainingBatches
from isdg.features.batching import evaluation_batches
from isdg.features.subword_windows import SubwordFeaturizer
from isdg.parsing.flat import FlatParser
from tests.support.builders import number_rows, write_squad
from tests.support.probes import Audit, probe
from tests.support.project import predictions, results, sets
from tests.support.toy_head import save_head
from tests.support.toy_stanza import toy_stanza  # noqa: F401

lengths = st.lists(st.integers(5, 384), min_size=1, max_size=90).map(np.array)
BASELINE = ["-c", "configs/ablation/baseline.yaml"]


@given(lengths, st.integers(1, 5), st.integers(1, 4))
def test_processes_share_every_training_window_in_equally_many_steps(lengths, size, processes):
    shares = [
        TrainingBatches(lengths, size, seed=1, rank=r, processes=processes)
        for r in range(processes)
    ]
    assert {len(list(share)) for share in shares} == {len(shares[0])}
    batches = [batch for share in shares for batch in share]
    assert all(1 <= len(batch) <= size for batch in batches)
    assert {index for batch in batches for index in batch} == set(range(len(lengths)))
    assert sum(map(len, batches)) < len(lengths) + processes


@given(lengths, st.integers(1, 5), st.integers(1, 4))
def test_evaluation_batches_do_not_depend_on_the_processes(lengths, size, processes):
    shares = [
        evaluation_batches(lengths, size, rank=r, processes=processes) for r in range(processes)
    ]
    assert len({len(share) for share in shares}) == 1
    alone = evaluation_batches(lengths, size)
    assert {tuple(batch) for share in shares for batch in share} == set(map(tuple, alone))


def test_buckets_waste_little_padding_across_processes_and_change_by_epoch():
    lengths = np.random.default_rng(0).integers(30, 384, 3200)
    ranks = [TrainingBatches(lengths, 16, seed=0, rank=rank, processes=2) for rank in (0, 1)]
    padded = sum(32 * lengths[a + b].max() for a, b in zip(*ranks, strict=True))
    assert padded < 1.03 * lengths.sum()
    first = list(ranks[0])
    ranks[0].set_epoch(1)
    assert not {tuple(batch) for batch in first} & {tuple(batch) for batch in ranks[0]}


def test_sets_with_the_same_ids_stay_apart_and_name_their_scorers(project):
    german = write_squad(project.folder / "de.json", [("q0", "Wo?", "Bonn", "Bonn")])
    files = sets(numbers=project.data, de={"path": german, "lang": "de", "scorer": "mlqa"})
    run = project.run("test", f"--data.test={files}")
    scored = {
        name: (s["lang"], s["questions"], s["scorer"]) for name, s in results(run)["sets"].items()
    }
    assert scored == {"numbers": ("en", 16, "unicode"), "de": ("de", 1, "mlqa")}
    assert predictions(run, "de")["q0"] in "Bonn"
    assert predictions(run, "de")["q0"] != predictions(run)["q0"]


def test_a_file_of_several_languages_is_scored_by_language(project):
    rows = [
        (f"{name}-{i}", "Q?", "ab", "ab") for i, name in enumerate(["finnish", "korean", "finnish"])
    ]
    path = write_squad(project.folder / "tydi.json", rows)
    run = project.run(
        "test", f"--data.test={sets(tydi={'path': path}, only={'path': path, 'lang': 'ko'})}"
    )
    counts = {name: row["questions"] for name, row in results(run)["sets"].items()}
    assert counts == {"tydi-fi": 2, "tydi-ko": 1, "only": 1}


def test_question_and_context_are_each_parsed_in_their_own_language_once(project, monkeypatch):
    seen, parse = [], FlatParser.parse
    monkeypatch.setattr(
        FlatParser,
        "parse",
        lambda self, texts, lang: seen.extend((lang, t) for t in texts) or parse(self, texts, lang),
    )
    rows = [("a", "Where?", "In Bonn", "Bonn"), ("b", "Where?", "In Bonn", "In Bonn")]
    path = write_squad(project.folder / "dev-context-de-question-en.json", rows)
    row = results(project.run("test", f"--data.test={sets(cross={'path': path})}"))["sets"]["cross"]
    assert sorted(seen) == [("de", "In Bonn"), ("en", "Where?")]
    assert (row["lang"], row["question_lang"], row["scorer"]) == ("de", "en", "mlqa")


def test_a_parser_that_is_named_is_never_replaced(project, toy_stanza, monkeypatch):  # noqa: F811
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(toy_stanza))
    spanish = write_squad(
        project.folder / "es.json", [("a", "Ana vive.", "Ana va al mar.", "al mar")]
    )
    files = {"es": {"path": spanish, "lang": "es"}, "sw": {"path": spanish, "lang": "sw"}}
    stanza = ["--data.parser=stanza", "--model.inputs.tokenization=words"]
    message = project.refusal("test", *stanza, f"--data.test={sets(**files)}")
    assert all(word in message for word in ("es.json", '"sw"', "flat"))
    files["sw"]["parser"] = "flat"
    run = project.run("test", *stanza, f"--data.test={sets(**files)}")
    assert [row["oracle"]["exact_match"] for row in results(run)["sets"].values()] == [100, 100]


def test_the_baseline_needs_neither_parser_nor_language(project):
    unnamed = f"--data.test={sets(a={'path': project.data})}"
    assert (
        results(project.run("test", *BASELINE, "--data.parser=stanza", unnamed))["sets"]["a"][
            "questions"
        ]
        == 16
    )
    assert "needs to know the language" in project.refusal("test", "--data.parser=stanza", unnamed)


def test_blanked_answers_can_be_predicted_but_not_tested(project):
    blank = write_squad(project.folder / "blank.json", [("a", "Q?", "b", "")])
    assert predictions(project.run("predict", f"--data.predict={sets(x=blank)}"), "x") == {"a": "b"}
    assert "isdg predict" in project.refusal("test", f"--data.test={sets(x=blank)}")


def test_what_was_cut_repaired_and_dropped_is_reported(project):
    rows = [
        ("cut", "q" * 50 + " " + "q" * 50, "a b", "a"),
        ("spaced", "Q?", "a b", " b"),
        ("lost", "Q?", "ab " * 60, "ab " * 59 + "ab"),
    ]
    files = sets(x=write_squad(project.folder / "x.json", rows))
    options = [f"--data.train={files}", f"--data.val={files}", "--model.inputs.window=80"]
    row = results(project.run("fit", *options, probe("Audit")))["sets"]["x"]
    assert (
        "train x: 3 questions, 4 windows, questions repaired: 1, "
        "questions cut: 1, answers in no window: 1 (dropped)" in project.err
    )
    assert sorted(Audit.windows[0]) == [0, 1]
    assert row["oracle"]["exact_match"] == pytest.approx(200 / 3)


def test_the_holdout_shares_no_passage_with_training(project):
    rows = [(f"{name}-{i}", *rest) for name, *rest in number_rows(10) for i in (0, 1)]
    files = sets(x=write_squad(project.folder / "x.json", rows))
    run = project.run("fit", f"--data.train={files}", "--data.val=null", "--data.holdout=0.2")
    held = predictions(run, "x-holdout")
    assert (len(held), len({name.split("-")[0] for name in held})) == (4, 2)
    assert "train x: 16 questions" in project.err


@pytest.mark.parametrize("name", ["../escape", "a/b", ""])
def test_a_set_name_cannot_leave_the_run_folder(project, name):
    assert "cannot name a set" in project.refusal(
        "test", f"--data.test={sets(**{name: project.data})}"
    )


def test_prepare_leaves_fit_nothing_to_do_and_the_input_untouched(project, monkeypatch):
    before = project.data.read_bytes()
    parsed = []
    for shard in ("1/2", "2/2", "0/2"):
        project.run("prepare", f"--shard={shard}")
        parsed.append(int(project.out.split()[3]))
    assert (sum(parsed), parsed[2], min(parsed[:2]) > 0) == (17, 0, True)
    monkeypatch.setattr(FlatParser, "parse", None)
    assert project.run("prepare", "--trainer.accelerator=gpu", "--trainer.devices=8") is None
    assert "test numbers: 16 questions, 16 windows, oracle EM 100.0" in project.out
    monkeypatch.setattr(SubwordFeaturizer, "windows", None)
    project.run("fit")
    assert project.data.read_bytes() == before
    assert "I/N" in project.refusal("prepare", "--shard=3/2")


def test_prepare_chooses_fits_parser(project, backbone, cache, toy_stanza, monkeypatch):  # noqa: F811
    """Stanza has Spanish, but a model that trains on `universal` validates with it too."""
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(toy_stanza))
    head = save_head(project.folder / "head", backbone)
    monkeypatch.setattr("isdg.parsing.universal.SHIPPED", head)
    swahili, spanish = (sets(x={"path": project.data, "lang": lang}) for lang in ("sw", "es"))
    options = [f"--data.train={swahili}", f"--data.val={spanish}", "--data.parser=null"]
    project.run("prepare", *options, "--data.test=null", "--data.predict=null")
    prepared = set(cache.glob("features/*"))
    project.run("fit", *options, "--trainer.max_steps=1")
    assert set(cache.glob("features/*")) == prepared


def test_overfit_batches_is_refused_with_a_remedy(project):
    assert "`sample`" in project.refusal("fit", "--trainer.overfit_batches=2")


@pytest.mark.parametrize("victim", ["tokens.bin", "rows.bin", "manifest.json"])
def test_damaged_features_are_rebuilt(project, cache, victim):
    project.run("prepare", "--data.train=null")
    [path] = cache.glob(f"features/*/{victim}")
    whole = path.read_bytes()
    path.write_bytes(b"\xff" + whole[1:])
    project.run("prepare", "--data.train=null")
    assert path.read_bytes() == whole


def test_features_are_cached_by_content_and_by_every_setting(project, cache):
    options = ["window=99", "step=7", "question_length=3", "tokenization=words"]
    for option in [[], [], BASELINE, *([f"--model.inputs.{o}"] for o in options)]:
        project.run("prepare", "--data.train=null", *option)
    content = json.loads(project.data.read_text())
    content["data"][0]["paragraphs"][0]["context"] += " More."
    project.data.write_text(json.dumps(content))
    project.run("prepare", "--data.train=null")
    assert len(list((cache / "features").iterdir())) == 7
