"""`model.syntax` names the model, and no other setting changes it."""

import json

import pytest
import torch
import transformers
import yaml

import isdg as package
from isdg.config import NO_LAYERS, EncoderConfig
from tests.support.builders import letter_tokenizer, save_backbone, tiny_bert
from tests.support.extensions import Neighbours
from tests.support.models import built, saved
from tests.support.project import checkpoint, config, predictions, results

OFF = {"upos": False, "local_layers": 0, "global_paths": False, "final_layers": 0}
CUSTOM = '--model.custom_encoder={"class_path": "tests.support.extensions.Neighbours"}'


@pytest.fixture
def reader(tmp_path):
    model = tiny_bert(transformers.BertForQuestionAnswering, initializer_range=0.5)
    return save_backbone(tmp_path / "reader", model, letter_tokenizer())


def parts(module):
    return {name.split(".")[0] for name in module.network.state_dict()} - {"backbone", "head"}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"encoder"}),
        ({"encoder": {"dropout": 0.1}}, {"encoder"}),
        ({"encoder": {"upos": False}}, {"encoder"}),
        ({"encoder": {"entities": True}}, {"encoder", "entities"}),
        ({"syntax": "early"}, {"early"}),
        ({"syntax": "early", "encoder": {"early_layer": 0}}, {"early"}),
        ({"syntax": "early", "encoder": EncoderConfig(early_layer=0)}, {"early"}),
        ({"syntax": "both"}, {"early", "encoder"}),
        ({"syntax": "none"}, set()),
        # Configs of format 3 spell out every part.
        ({"encoder": OFF | {"early_layer": None, "mask": "soft"}}, set()),
        ({"encoder": NO_LAYERS}, set()),
        ({"encoder": OFF | {"early_layer": "middle"}}, {"early"}),
        ({"encoder": OFF | {"upos": True, "early_layer": None}}, {"encoder"}),
        ({"encoder": OFF | {"upos": True, "early_layer": 0}}, {"early", "encoder"}),
    ],
)
def test_the_network_has_the_parts_that_were_named(backbone, settings, expected):
    module = built(backbone, **settings)
    assert parts(module) == expected == parts(built(**module.hparams))


@pytest.mark.parametrize(
    "settings",
    [
        {"encoder": {"early_layer": 0}},
        {"encoder": EncoderConfig(early_layer=0)},
        {"encoder": {"early_layer": None}},
        {"syntax": "early", "encoder": {"early_layer": None}},
        {"syntax": "early", "encoder": {"dropout": 0.1}},
        {"syntax": "none", "encoder": {"mask": "hard"}},
        {"syntax": "isdg", "encoder": OFF},
        {"syntax": "none", "custom_encoder": Neighbours()},
        {"custom_encoder": Neighbours(), "encoder": {"local_layers": 2}},
        {"syntax": "isdg", "reader": "documentqa"},
        {"syntax": "trees"},
    ],
)
def test_a_setting_for_a_part_that_the_model_lacks_is_refused(backbone, settings):
    with pytest.raises(package.IsdgError, match=r"model\.syntax"):
        package.QAModule(str(backbone), **settings)


@pytest.mark.parametrize("syntax", ["isdg", "early", "none"])
def test_a_run_says_what_it_is_and_its_config_runs_again(project, syntax):
    flags = (
        [] if syntax == "isdg" else [f"--model.syntax={syntax}", "--model.encoder.entities=false"]
    )
    fit = project.run("fit", "--trainer.max_steps=1", *flags)
    named = f"(model.syntax: {syntax})"
    assert named in project.err and named in results(fit)["model"]
    assert named in (project.export() / "README.md").read_text()
    assert results(fit)["syntax"] == config(fit)["model"]["syntax"] == syntax

    printed = project.isdg("fit", "-c", project.config, *flags, "--print_config")[1]
    assert yaml.safe_load(printed)["model"]["syntax"] == syntax
    for text in (printed, (fit / "config.yaml").read_text()):
        project.config.write_text(text)
        assert config(project.run("fit", "--trainer.max_steps=1"))["model"] == config(fit)["model"]


def test_a_stored_model_gains_the_parts_that_are_named_and_never_loses_any(project, reader):
    settings = json.loads(project.config.read_text())
    del settings["model"]["backbone"]
    project.config.write_text(json.dumps(settings))
    start = [f"--init_from={reader}", "--model.optimizer.lr=0", "--model.optimizer.new_lr=0"]
    assert "model.syntax" in project.refusal("fit", *start, "--model.encoder.mask=hard")
    bare, both = (project.run("fit", *start, *more) for more in ([], ["--model.syntax=both"]))
    assert (results(bare)["syntax"], results(both)["syntax"]) == ("none", "both")
    assert {"network.early.weight", "network.encoder.gate.scale"} < set(
        checkpoint(both)["state_dict"]
    )
    assert predictions(bare) == predictions(both)
    for command, option in (("fit", "init_from"), ("test", "ckpt_path")):
        refusal = project.refusal(command, f"--{option}={both}", "--model.syntax=isdg")
        assert "has model.syntax both" in refusal


def test_a_run_as_the_backbone_brings_its_network_and_none_of_its_training(project, reader):
    trained = ["--model.optimizer.schedule=constant", "--model.lora.rank=2"]
    fit = project.run("fit", f"--model.backbone={reader}", *trained, "--model.encoder.mask=soft")
    assert predictions(project.run("test", f"--model.backbone={fit}")) == predictions(fit)
    plain, spelled = (
        package.QAModule(str(fit), **given).hparams
        for given in ({}, {"optimizer": {"warmup": 0.1}, "encoder": {"fusion": "auto"}, "lora": {}})
    )
    assert plain == spelled
    assert (plain["optimizer"]["schedule"], plain["lora"]["rank"]) == ("linear", 0)
    changed = package.QAModule.load_from_checkpoint(fit, encoder=EncoderConfig(mask="hard")).hparams
    assert (changed["encoder"]["mask"], changed["encoder"]["fusion"]) == ("hard", "gated")
    assert package.QAModule(str(reader), inputs={"window": 192}).hparams["inputs"]["step"] == 120


def test_a_custom_encoders_shared_weights_survive_an_export(backbone, isdg, tmp_path):
    def shared():
        encoder = Neighbours()
        encoder.spare = encoder.mix
        return encoder

    module = built(backbone, custom_encoder=shared())
    assert isdg("export", saved(module, tmp_path / "own.ckpt"), tmp_path / "export")[0] == 0
    package.load(tmp_path / "export", custom_encoder=(loaded := shared()), parser="flat")
    assert loaded.mix.weight.equal(module.network.encoder.module.mix.weight)


def test_a_discarded_head_is_announced_with_the_setting_that_keeps_it(project, reader):
    fit = ["fit", f"--model.backbone={reader}", "--trainer.max_steps=1"]
    project.run(*fit, "-c", "configs/ablation/isdg.yaml")
    assert "is discarded" in project.err and "fusion gated" in project.err
    project.run(*fit, "-c", "configs/ablation/isdg.yaml", "--model.encoder.fusion=gated")
    assert "is discarded" not in project.err


def test_a_custom_encoder_trains_and_is_given_again_to_load(project):
    fit = project.run("fit", CUSTOM, "--attention_batches=1")
    assert "the encoder Neighbours" in results(fit)["model"]
    assert predictions(project.run("test", f"--ckpt_path={fit}", CUSTOM)) == predictions(fit)
    assert "Pass the encoder again" in project.refusal("test", f"--ckpt_path={fit}")
    export = project.export(fit)
    assert "tests.support" not in (export / "isdg.json").read_text()
    assert "tests.support" not in json.dumps(checkpoint(fit)["hyper_parameters"])
    [best] = package.load(export, custom_encoder=Neighbours())("How many?", "10 ab cde. So it is.")
    assert best.text == predictions(fit)["q0"]
    with pytest.raises(package.IsdgError, match="not trained with the encoder Identity"):
        package.load(export, custom_encoder=torch.nn.Identity())
    with pytest.raises(package.IsdgError, match="do not fit"):
        package.load(export, custom_encoder=Neighbours(width=8))


def test_a_custom_encoder_of_any_width_joins_a_reader_through_the_gate(reader):
    tokenize = package.GraphTokenizer(letter_tokenizer(), parser="flat")
    batch = tokenize(["a b"], ["c d e"])
    bare = built(reader, syntax="none").eval()
    assert built(reader, custom_encoder=Neighbours(width=8)).eval()(batch).equal(bare(batch))
    wrong = Neighbours(width=8)
    del wrong.width
    with pytest.raises(package.IsdgError, match="attribute `width`"), torch.no_grad():
        built(reader, custom_encoder=wrong)(batch)
