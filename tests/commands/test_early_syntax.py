"""Early syntax, from a fit to its answers and its control."""

import json

import pytest
import torch
import transformers
from safetensors.torch import load_file

import isdg as package
from isdg.core.int8 import int8_runs_on
from isdg.models.loading import read_model
from isdg.models.networks import used_weights
from tests.support.builders import letter_tokenizer, save_backbone, tiny_bert, write_squad
from tests.support.extensions import SameWord
from tests.support.project import checkpoint, config, predictions, results

LETTERS = "bcdefghi"


@pytest.fixture
def project(project):
    """Only the match tells the answer: it is the word that the question repeats."""
    rows = [
        (f"q{i}{asked}", f"{asked}?", " ".join(LETTERS[i:] + LETTERS[:i]), asked)
        for i in range(4)
        for asked in LETTERS
    ]
    write_squad(project.data, rows)
    settings = json.loads(project.config.read_text())
    settings["model"]["syntax"] = "early"
    model = tiny_bert(num_hidden_layers=2)
    settings["model"]["backbone"] = str(
        save_backbone(project.folder / "two", model, letter_tokenizer())
    )
    project.config.write_text(json.dumps(settings))
    return project


def test_it_learns_what_only_a_match_tells_and_leaves_frozen_layers_alone(project):
    options = [
        "--model.optimizer.freeze_layers=1",
        "--trainer.max_epochs=4",
        "--model.optimizer.new_lr=0.03",
    ]
    fit = project.run("fit", *options)
    assert config(fit)["model"]["encoder"]["early_layer"] == "middle"
    assert results(fit)["average"]["f1"] == 100
    frozen = ("network.backbone.embeddings.", "network.backbone.encoder.layer.0.")
    assert not any(name.startswith(frozen) for name in checkpoint(fit)["state_dict"])
    before, after = (
        load_file(project.folder / "two/model.safetensors"),
        used_weights(read_model(fit)),
    )
    kept = {
        name for name, x in before.items() if "pooler" in name or after[f"backbone.{name}"].equal(x)
    }
    assert {name for name in before if "embeddings" in name or "layer.0" in name} <= kept
    assert not any("layer.1" in name and name.endswith("weight") for name in kept)

    exported = project.export()
    assert not (exported / "model.safetensors").exists()  # Transformers would drop the vectors
    for int8 in {False, int8_runs_on(torch.device("cpu"))}:
        [best] = package.load(exported, int8=int8)("c?", "h g c b", lang="en")
        assert best.text == "c"

    bare = project.run("fit", *options, "-c", "configs/ablation/baseline.yaml")
    assert results(bare)["average"]["f1"] < 50


def test_a_published_head_answers_as_before_until_it_has_learnt(project):
    model = tiny_bert(transformers.BertForQuestionAnswering, num_hidden_layers=2)
    folder = save_backbone(project.folder / "reader", model, letter_tokenizer())
    published = predictions(project.run("test", f"--ckpt_path={folder}", "--model.syntax=none"))
    still = ["--model.optimizer.lr=0", "--model.optimizer.new_lr=0"]
    fit = project.run("fit", f"--model.backbone={folder}", *still)
    assert "network.early.weight" in checkpoint(fit)["state_dict"]
    assert predictions(fit) == published


def test_compare_finds_the_shipped_control(project):
    variants = {
        "bare": ["-c", "configs/ablation/baseline.yaml", "--model.decoding.rules=fair"],
        "model": ['--data.parser={"class_path": "tests.support.extensions.Chain"}'],
    }
    variants["control"] = [*variants["model"], "-c", "configs/ablation/no-syntax.yaml"]
    for name, options in variants.items():
        options = [*options, f"--trainer.default_root_dir={project.folder / name}"]
        assert project.attempt("fit", *options, "--trainer.max_steps=2")[0] == 0
        assert project.attempt("test", *options, "--ckpt_path=best")[0] == 0
    header, *_, model, control = project.isdg("compare", *(project.folder / x for x in variants))[
        1
    ].splitlines()
    assert "Over control" in header
    assert (model.count(" control "), model.count(" to "), control.count(" to ")) == (1, 2, 1)


def test_a_fit_records_the_parsers_and_questions_that_it_used(project):
    chain = {"class_path": "tests.support.extensions.Chain"}
    own = f"--data.train={json.dumps({'numbers': {'path': str(project.data), 'parser': chain}})}"
    plain, parsed, hidden = (
        results(project.run("fit", *options))["training"]
        for options in (
            [],
            [own],
            ["--data.hide_question=training", "--trainer.limit_train_batches=1"],
        )
    )
    assert (plain["parser"], parsed["parser"]) == ("flat", "own")
    assert plain["questions"] == parsed["questions"] != hidden["questions"]
    assert (plain["epochs"], hidden["epochs"]) == (1, None)


def test_what_it_could_not_read_is_refused(project):
    fit = project.run("fit", "--trainer.max_steps=1")
    with pytest.raises(package.IsdgError, match="only the ISDG encoder reads types of edge"):
        package.QAModule.load_from_checkpoint(fit, edge_types=[SameWord()])
    with pytest.raises(package.IsdgError, match="Leave out early_layer"):
        package.GraphTokenizer(letter_tokenizer(), package.EncoderConfig(early_layer=1))
    moved = project.refusal("fit", f"--init_from={fit}", "--model.encoder.early_layer=0")
    assert "early_layer" in moved and "Leave that setting out" in moved
    assert "has 2 layers" in project.refusal("fit", "--model.optimizer.freeze_layers=6")
