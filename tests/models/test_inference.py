"""Batches for answering, and int8."""

import numpy as np
import pytest
import torch

import isdg as package
from isdg.core.int8 import int8_runs_on
from isdg.models.inference import WindowScorer
from tests.conftest import ROOT
from tests.support.builders import (
    letter_tokenizer,
    number_rows,
    save_backbone,
    t5_style_tokenizer,
    tiny_bert,
    tiny_mt5,
    windows_for,
)
from tests.support.models import built

FIXTURES = ROOT / "tests" / "fixtures"
CPU = torch.device("cpu")
needs_int8 = pytest.mark.skipif(not int8_runs_on(CPU), reason="int8 needs an x86 processor")


@needs_int8
def test_int8_gives_the_answers_of_float32_whatever_else_is_asked():
    _, questions, contexts, golds = zip(*number_rows(16), strict=True)
    exact, fast = (
        package.load(FIXTURES / "export-v1", parser="flat", device=CPU, int8=on)
        for on in (False, True)
    )
    together = fast(questions, contexts, lang="en")
    assert together == [fast(*pair, lang="en") for pair in zip(questions, contexts, strict=True)]
    assert [best.text for [best] in together] == list(golds)
    assert together != exact(questions, contexts, lang="en")


@needs_int8
@pytest.mark.parametrize(
    ("model", "tokenizer"), [(tiny_bert, letter_tokenizer), (tiny_mt5, t5_style_tokenizer)]
)
def test_int8_logits_lie_near_those_of_float32_through_all_added_layers(tmp_path, model, tokenizer):
    name = str(save_backbone(tmp_path, model(), tokenizer()))
    module = built(name, encoder={"entities": True})
    architecture = module.architecture
    score, collate = WindowScorer(module.network, CPU, 4), architecture.collator()
    _, windows = windows_for(architecture.backbone.tokenizer, "a b", "cd ef gh ij kl")
    [(_, exact)] = score(iter(windows), collate)
    score.use_int8(architecture.featurizer(), collate)
    [(_, rounded)] = score(iter(windows), collate)
    assert 0 < np.abs(rounded - exact).max() < 0.2 * exact.std()


def test_int8_names_the_remedy_where_it_cannot_run(monkeypatch):
    with pytest.raises(package.IsdgError, match=r"DocumentQA\. Leave out int8"):
        package.load(FIXTURES / "documentqa-v2" / "export", int8=True)
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    with pytest.raises(package.IsdgError, match=r"x86.*Leave out int8"):
        package.load(FIXTURES / "export-v1", int8=True)


def test_a_processor_gets_small_batches_of_like_length(backbone, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    module, shapes = built(backbone), []
    architecture, network = module.architecture, module.network
    network.register_forward_pre_hook(lambda _, given: shapes.append(tuple(given[0].ids.shape)))
    tokenizer = architecture.backbone.tokenizer
    windows = [windows_for(tokenizer, "a", "b " * size)[1][0] for size in (6, 296, 6, 296, 6, 6)]
    scored = list(WindowScorer(network, CPU, 3)(iter(windows), architecture.collator()))
    assert shapes == [(2, 300), (3, 10), (1, 10)]
    assert [len(logits) for _, logits in scored] == [len(window.tokens) for window in windows]
