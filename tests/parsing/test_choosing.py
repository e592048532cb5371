"""The parser of a language when none is named, in training, testing and answering."""

import json

import pytest

import isdg as package
from isdg.parsing import default_parser, stanza_models
from isdg.parsing.universal.folder import HeadConfig
from tests.support.builders import number_rows, write_squad
from tests.support.hub import from_hub
from tests.support.project import checkpoint, config, results, sets
from tests.support.toy_head import save_head
from tests.support.toy_stanza import toy_stanza  # noqa: F401


@pytest.fixture(autouse=True)
def small_parsers(toy_stanza, backbone, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(toy_stanza))
    monkeypatch.setattr("isdg.parsing.universal.SHIPPED", save_head(tmp_path / "head", backbone))


def test_stanza_is_the_default_only_for_a_named_language_that_it_has():
    assert list(map(default_parser, ["es", "sw", None])) == ["stanza", "universal", "universal"]


def test_without_a_list_of_stanzas_models_the_default_is_universal(tmp_path, monkeypatch):
    def offline(_):
        raise OSError("no network")

    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(tmp_path / "empty"))
    monkeypatch.setattr(stanza_models, "_download_catalogue", offline)
    assert default_parser("es") == "universal"


@pytest.mark.parametrize(("lang", "recorded"), [(None, "universal"), ("en", "auto")])
def test_a_model_goes_on_with_the_parser_that_it_was_trained_with(project, lang, recorded):
    from_hub(HeadConfig.encoder)
    settings = json.loads(project.config.read_text())
    settings["data"] = {"train": {"a": {"path": str(project.data), "lang": lang}}}
    project.config.write_text(json.dumps(settings))
    fit = project.run("fit")
    assert checkpoint(fit)["isdg"]["data"]["parser"] == recorded
    assert ("so the parser is `universal`" in project.err) == (lang is None)
    assert checkpoint(project.run("fit", "--ckpt_path=last", "--trainer.max_epochs=2"))["epoch"] > 0

    other = write_squad(project.folder / "other.json", number_rows(2))
    files = sets(sw={"path": other, "lang": "sw"}, unnamed={"path": other})
    test = project.run("test", "--ckpt_path=best", f"--data.test={files}")
    assert (config(test)["data"]["parser"], len(results(test)["sets"])) == (recorded, 2)
    [answer] = package.load(project.root)("How many?", "ab 12 cde.")
    assert answer.text in "ab 12 cde."
