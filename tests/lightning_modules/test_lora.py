"""LoRA, checkpoints that hold only what was trained, and the cache of frozen layers."""

import shutil

import pytest
import torch
import transformers
from safetensors.torch import load_file

import isdg as package
from isdg.lightning_modules.frozen_cache import FrozenCache
from isdg.models.loading import read_model
from isdg.models.networks import trained_network, used_weights
from isdg.nn.batch import Batch
from tests.support.builders import letter_tokenizer, save_backbone, tiny, tiny_bert
from tests.support.models import built, saved
from tests.support.probes import Audit, Crash, probe
from tests.support.project import assert_same_weights, checkpoint, predictions, results

PAIR = letter_tokenizer()("a b", "c d e", return_tensors="pt")
BATCH = Batch.of_tokens(PAIR)
LORA = {"rank": 2, "alpha": 3}


@pytest.fixture
def base(tmp_path):
    model = tiny_bert(num_hidden_layers=2, initializer_range=0.2)
    return save_backbone(tmp_path / "base", model, letter_tokenizer())


@pytest.fixture
def recipe(base):
    return [f"--model.backbone={base}", "--model.lora.rank=2", "--model.optimizer.freeze_layers=1"]


def adapted(base, **settings):
    """A module whose adapters have learnt something."""
    module = built(base, **{"syntax": "none", "lora": LORA} | settings).eval()
    for name, weights in module.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weights, std=0.1)
    return module


@pytest.mark.parametrize("kind", ["bert", "distilbert", "albert", "modernbert", "mt5"])
def test_merged_adapters_give_the_logits_that_peft_gives(tmp_path, kind):
    module = adapted(save_backbone(tmp_path, tiny(kind), letter_tokenizer()))
    trained = [name for name, x in module.network.backbone.named_parameters() if x.requires_grad]
    assert trained and all("lora_" in name for name in trained)
    stored = read_model(saved(module, tmp_path / "model.ckpt"))
    assert {name for name in stored.own_weights if name.startswith("backbone.")} == {
        f"backbone.{name}" for name in trained
    }
    torch.testing.assert_close(trained_network(stored)[1].eval()(BATCH), module(BATCH))


@pytest.mark.parametrize(
    "changes",
    [{}, {"lora": {"rank": 4}}, {"lora": {"rank": 0}}, {"optimizer": {"freeze_layers": 1}}],
)
def test_a_fit_on_an_adapted_model_starts_at_its_logits_and_stores_them(base, tmp_path, changes):
    first = adapted(base)
    second = first.load_from_checkpoint(saved(first, tmp_path / "1.ckpt"), **changes).eval()
    third = trained_network(read_model(saved(second, tmp_path / "2.ckpt")))[1].eval()
    for logits in (second(BATCH), third(BATCH)):
        torch.testing.assert_close(logits, first(BATCH))


def test_adapters_in_layers_that_a_later_fit_freezes_stay_small_and_fixed(base, tmp_path):
    first = saved(adapted(base), tmp_path / "first.ckpt")
    later = built(first, syntax="none", lora=LORA, optimizer={"freeze_layers": 1})
    trained = [name for name, x in later.named_parameters() if x.requires_grad and "lora" in name]
    assert trained and all(".layer.1." in name for name in trained)
    stored = read_model(saved(later, tmp_path / "later.ckpt")).own_weights
    torch.testing.assert_close(dict(stored), dict(read_model(first).own_weights))


def test_a_frozen_weight_that_a_program_changes_is_stored(base, tmp_path):
    module = adapted(base)
    module.network.backbone.embeddings.LayerNorm.weight.data.neg_()
    stored = read_model(saved(module, tmp_path / "model.ckpt"))
    assert "backbone.embeddings.LayerNorm.weight" in stored.own_weights
    torch.testing.assert_close(trained_network(stored)[1].eval()(BATCH), module(BATCH))


@pytest.mark.parametrize(
    "options",
    [
        ["--model.syntax=both", "--model.lora.dropout=0.1", "--model.optimizer.average=0.5"],
        ["--model.syntax=early", "--model.cache_frozen_layers=true"],
    ],
)
def test_a_lora_fit_resumes_to_the_bit_from_what_it_trained(project, recipe, cache, options):
    options = [*recipe, *options, "--trainer.max_epochs=2", probe("Audit")]
    whole = project.run("fit", *options)
    shutil.rmtree(cache)
    with pytest.raises(Crash):
        crash = probe("Interrupt", batch=6, crash=True)
        project.attempt("fit", *options, "--checkpoint_every=3", crash)
    resumed = project.run("fit", *options, "--ckpt_path=last")
    assert len(Audit.windows) == 13
    assert_same_weights(whole, resumed)
    stored = checkpoint(resumed)
    for state in (stored["state_dict"], stored.get("current_model_state", {})):
        assert all("layer.1" in key and "lora_" in key for key in state if "backbone" in key)
    assert "tokenizer.json" not in stored["isdg"]["backbone"]
    assert predictions(project.run("test", f"--ckpt_path={resumed}")) == predictions(whole)


def test_an_export_is_whole_and_loads_in_transformers(project, base, recipe):
    fit = project.run("fit", *recipe, "--model.syntax=none")
    expected = package.QAModule.load_from_checkpoint(fit).eval()(BATCH)
    export = project.export()
    shutil.rmtree(base)
    output = transformers.AutoModelForQuestionAnswering.from_pretrained(export)(**PAIR)
    torch.testing.assert_close(torch.stack([output.start_logits, output.end_logits], -1), expected)
    assert str(project.folder) not in (export / "isdg.json").read_text()


@pytest.mark.parametrize("syntax", ["none", "isdg"])
def test_an_export_in_float16_is_half_as_large_and_computes_in_float32(
    isdg, base, tmp_path, syntax
):
    module = adapted(base, syntax=syntax)
    module.network.head.bias.data[0] = 1e5  # which float16 cannot hold
    stored, sizes, weights = saved(module, tmp_path / "model.ckpt"), [], []
    for name, options in {"whole": [], "half": ["--float16"]}.items():
        assert isdg("export", stored, tmp_path / name, *options)[0] == 0
        [file] = (tmp_path / name).glob("*.safetensors")
        sizes.append(sum(tensor.nbytes for tensor in load_file(file).values()))
        weights.append(used_weights(read_model(tmp_path / name)))
    assert sizes[1] == pytest.approx(sizes[0] / 2, rel=0.01)
    torch.testing.assert_close(*weights, rtol=1e-3, atol=1e-6)


def test_a_missing_or_changed_base_is_refused_and_a_moved_one_is_found(project, base, recipe):
    fit = project.run("fit", *recipe)
    expected, moved = used_weights(read_model(fit)), base.rename(project.folder / "moved")
    assert "is missing" in project.refusal("test", f"--ckpt_path={fit}")
    save_backbone(base, tiny_bert(num_hidden_layers=2), letter_tokenizer())
    assert "has changed" in project.refusal("test", f"--ckpt_path={fit}", recipe[0])
    with pytest.raises(package.IsdgError, match=r"--base FOLDER"):
        package.load(fit)

    (moved / "adapter_config.json").write_text("{}")
    assert "holds an adapter too" in project.isdg("export", fit, base / "x", "--base", moved)[2]
    (moved / "adapter_config.json").unlink()

    assert project.isdg("export", fit, project.folder / "out", "--base", moved)[0] == 0
    torch.testing.assert_close(used_weights(read_model(project.folder / "out")), expected)
    again = [*recipe[1:], f"--model.backbone={moved}", "--ckpt_path=last", "--trainer.max_epochs=2"]
    assert checkpoint(project.run("fit", *again))["isdg"]["bases"][0]["name"] == str(moved)


def test_the_cache_changes_no_weight_and_spares_other_runs_the_frozen_layers(
    project, recipe, cache, monkeypatch
):
    computed, compute = [], FrozenCache._compute
    monkeypatch.setattr(FrozenCache, "_compute", lambda *a: computed.append(1) or compute(*a))
    # Adam would make a whole step of a rounding error.
    recipe += ["--model.optimizer.algorithm=adadelta", "--model.optimizer.lr=1"]
    plain = project.run("fit", *recipe)
    recipe.append("--model.cache_frozen_layers=true")
    cached = project.run("fit", *recipe)
    assert "takes up to 0.00 GB" in project.err and len(computed) == 16
    torch.testing.assert_close(*(checkpoint(run)["state_dict"] for run in (plain, cached)))

    next(cache.glob("frozen-layers/**/*.chunk")).write_bytes(b"ISDGPAR1")  # as if cut short
    project.run("fit", *recipe, "--seed_everything=1", "--model.syntax=early")
    assert len(computed) == 17
    other = tiny_bert(num_hidden_layers=2, initializer_range=0.2)
    other.embeddings.LayerNorm.bias.data += 1
    for change in (
        f"--model.backbone={save_backbone(project.folder / 'other', other, letter_tokenizer())}",
        '--model.backbone_config={"layer_norm_eps": 0.1}',
        "--trainer.precision=bf16-mixed",
    ):
        computed.clear()
        project.run("fit", *recipe, change, "--trainer.max_steps=1", "--data.val=null")
        assert len(computed) == 2
    assert "needs model.optimizer.freeze_layers" in project.refusal("fit", recipe[-1])


@pytest.mark.parametrize("command", ["validate", "test"])
def test_scoring_shares_the_cache_and_gives_the_same_answers(project, recipe, monkeypatch, command):
    fit = project.run("fit", *recipe)
    computed, compute = [], FrozenCache._compute
    monkeypatch.setattr(FrozenCache, "_compute", lambda *a: computed.append(1) or compute(*a))
    plain = project.run(command, f"--ckpt_path={fit}")
    cached = [f"--ckpt_path={fit}", "--model.cache_frozen_layers=true"]
    project.run("predict", *cached)
    assert not computed
    for _ in range(2):
        assert predictions(project.run(command, *cached)) == predictions(plain)
        assert "takes up to 0.00 GB" in project.err and len(computed) == 16


@pytest.mark.parametrize(("native", "chosen"), [(True, "bf16-mixed"), (False, "32-true")])
def test_precision_follows_the_hardware_unless_it_is_given(project, monkeypatch, native, chosen):
    monkeypatch.setattr("isdg.commands.lightning.native_precision", lambda _: chosen)
    short, unset = "--trainer.max_steps=1", "--trainer.precision=null"
    fit = project.run("fit", short, unset)
    assert results(fit)["precision"] == results(fit)["training"]["precision"] == chosen
    assert f"Precision: {chosen}" in project.err
    assert results(project.run("test", "--ckpt_path=best", unset))["precision"] == "32-true"
    given = project.run("fit", short, "--seed_everything=1")
    project.run("test", "--ckpt_path=best")
    assert results(given)["training"]["precision"] == "32-true"
    assert ("not seeds of one" in project.isdg("compare", project.root, project.root)[2]) == native
    resumed = project.run("fit", "--trainer.max_steps=2", unset, "--ckpt_path=last")
    assert checkpoint(resumed)["isdg"]["training"]["precision"] == "32-true"


def test_emulated_bfloat16_is_never_chosen(monkeypatch):
    for flag in ("_is_avx512_bf16_supported", "_is_amx_tile_supported"):
        monkeypatch.setattr(torch.cpu, flag, lambda: False)
    assert package.native_precision("cpu") == "32-true"
