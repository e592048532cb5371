"""A stored file is data, an export names no local path, and a reader keeps its callers apart."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers

import isdg as package
from isdg.core.errors import IsdgError
from isdg.models.bases import backbone_files, export_weights
from isdg.models.checkpoints import read_checkpoint
from isdg.models.settings import DataDefaults, without_path
from isdg.nn.backbone import Backbone, under
from tests.conftest import ROOT
from tests.support.toy_stanza import toy_stanza  # noqa: F401

FIXTURES = ROOT / "tests" / "fixtures"


def test_eight_threads_with_their_own_documents_get_the_answers_of_one(toy_stanza, monkeypatch):  # noqa: F811
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(toy_stanza))

    def ask(reader, caller):
        documents = {f"{caller}-{i}": f"Ana lives in Lima. ab {caller}{i} cde." for i in range(2)}
        return reader("How many in Lima?", documents=documents, lang="en", top_k=2)

    callers = [*range(1, 9)] * 3
    alone, shared = (package.load(FIXTURES / "export-v1", device="cpu") for _ in range(2))
    expected = [ask(alone, caller) for caller in callers]
    assert [best.document[0] for best, _ in expected] == [str(caller) for caller in callers]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(ask, [shared] * len(callers), callers)) == expected
    finally:
        sys.setswitchinterval(interval)


def test_loading_leaves_transformers_as_it_was():
    logging = transformers.logging
    before = logging.is_progress_bar_enabled(), logging.get_verbosity()
    package.load(FIXTURES / "export-v2")
    assert (logging.is_progress_bar_enabled(), logging.get_verbosity()) == before
    assert before[0]


@pytest.mark.parametrize(
    "change",
    [
        {"backbone_config": {"id2label": {"class_path": "logging.FileHandler"}}},
        {"backbone": {"class_path": "logging.FileHandler"}},
        {"encoder": {"dropout": "0.1"}},
        {"_instantiator": "os.system"},
    ],
)
def test_a_checkpoint_with_more_than_plain_settings_is_refused(tmp_path, change):
    stored = torch.load(FIXTURES / "run-v2" / "checkpoints" / "best.ckpt", weights_only=True)
    stored["hyper_parameters"] |= change
    torch.save(stored, tmp_path / "other.ckpt")
    with pytest.raises(IsdgError, match=r"damaged|later release"):
        read_checkpoint(tmp_path / "other.ckpt")


def stored_backbone(file, change):
    files = backbone_files(FIXTURES / "export-v2")
    files[file] = json.dumps(json.loads(files[file]) | change)
    return Backbone.from_files("tiny", files)


@pytest.mark.parametrize("key", ["attn_implementation", "_attn_implementation_internal"])
def test_a_stored_config_cannot_ask_for_a_kernel_from_the_hub(key):
    backbone = stored_backbone("config.json", {key: "someone/kernel"})
    weights = under("backbone", export_weights(FIXTURES / "export-v2"))
    assert backbone.model(weights).config._attn_implementation == "sdpa"
    with pytest.raises(IsdgError, match="does not have"):
        backbone.with_config({"_attn_implementation": "someone/kernel"})


def test_a_stored_tokeniser_names_no_other_class_and_no_other_file():
    with pytest.raises(IsdgError, match="damaged"):
        stored_backbone("tokenizer_config.json", {"tokenizer_class": "AutoModel"})
    backbone = stored_backbone("tokenizer_config.json", {"vocab_file": "/elsewhere/vocab.txt"})
    assert "elsewhere" not in "".join(backbone.tokenizer_files.values())


@pytest.mark.parametrize("name", ["spacy:my_package", "spacy:./folder", "own"])
def test_a_stored_parser_that_is_code_must_be_named_by_the_user(name):
    with pytest.raises(IsdgError, match="Name the parser yourself"):
        DataDefaults(parser=name).default_parser()
    assert DataDefaults(parser="spacy:de_core_news_sm").default_parser() == "spacy:de_core_news_sm"


def test_an_export_holds_no_local_path(project, backbone):
    copy = shutil.copytree(backbone, project.folder / "private" / "bert")
    project.run("fit", f"--model.backbone={copy}", "--trainer.limit_train_batches=1")
    shutil.rmtree(copy)
    folder = project.export()
    assert not any(b"private" in path.read_bytes() for path in folder.iterdir())
    assert json.loads((folder / "isdg.json").read_text())["backbone"] == "bert"


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("google/mt5-large", "google/mt5-large"),
        ("/home/a/bert", "bert"),
        ("~/bert", "bert"),
        ("../models/bert/", "bert"),
        ("C:\\Users\\a\\bert", "bert"),
    ],
)
def test_only_a_name_on_the_hub_is_kept_whole(name, shown):
    assert without_path(name) == shown
    assert DataDefaults(parser=f"conllu:{name}").without_paths().parser == f"conllu:{shown}"
