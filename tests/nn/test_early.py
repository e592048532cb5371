"""Early syntax, and freezing the layers below it."""

import json
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace

import pytest
import torch
import transformers

from isdg.config import NO_LAYERS, InputConfig
from isdg.core.errors import IsdgError
from isdg.core.schema import UPOS, Example
from isdg.features.batching import Collator
from isdg.features.early import early_flags
from isdg.features.subword_windows import SubwordFeaturizer
from isdg.features.windows import Annotations
from isdg.graph.edge_types import EdgeTypes
from isdg.graph.matches import stem
from isdg.graph.relations import FIRST_UD, RELATIONS
from isdg.models.architectures import TransformerArchitecture
from isdg.models.loading import read_model
from isdg.models.networks import trained_network
from isdg.nn.backbone import Backbone
from isdg.nn.early import FLAGS
from isdg.nn.layers import layers_of
from isdg.nn.loss import span_loss
from isdg.nn.model import SpanModel
from tests.conftest import ROOT
from tests.support.builders import letter_tokenizer, parse_of, save_backbone, tiny, tiny_bert

EARLY_SYNTAX = replace(NO_LAYERS, early_layer="middle")
NAMES = ["subtoken", "word", *UPOS, *RELATIONS[FIRST_UD:]]
QUESTION = parse_of(
    "w a b", [("w", "PRON", 3, "obj"), ("a", "DET", 3, "det"), ("b", "VERB", 0, "root")]
)
CONTEXT = parse_of(
    "a cd B",
    [("a", "DET", 2, "det"), ("cd", "NOUN", 3, "nsubj"), ("B", "VERB", 0, "root")],
)


def window(context=CONTEXT, text="a cd B", featurizer=None, **options):
    featurizer = featurizer or SubwordFeaturizer(
        letter_tokenizer(), InputConfig(), edges=EdgeTypes(), matches=True
    )
    parses = {("w a b", None): QUESTION, (text, None): context}
    [one] = featurizer.windows(
        [Example("q", "w a b", (text,))], Annotations(parses, **options), Counter()
    )
    return one


BATCH = Collator(EARLY_SYNTAX, 0)([window(), window(QUESTION, "w a b")])


def named(flags):
    return [{name for name, on in zip(NAMES, row, strict=True) if on} for row in flags]


def trained(backbone, config=EARLY_SYNTAX):
    model = SpanModel(backbone, config)
    torch.nn.init.normal_(model.early.weight, std=0.1)
    return model


def test_the_flags_of_each_subtoken():
    assert len(NAMES) == FLAGS
    assert named(early_flags(window())) == [
        set(),
        {"PRON", "obj"},
        {"subtoken", "DET", "det"},
        {"word", "VERB"},
        set(),
        {"subtoken", "DET"},  # a function word is no matching word
        {"NOUN", "nsubj"},
        {"NOUN", "nsubj"},
        {"word", "VERB"},
        set(),
    ]


def test_edges_between_trees_are_built_only_for_layers_that_read_them(tmp_path):
    backbone = Backbone.find(str(save_backbone(tmp_path, tiny_bert(), letter_tokenizer())))
    alone, with_layers = (
        window(featurizer=TransformerArchitecture(backbone, InputConfig(), encoder).featurizer())
        for encoder in (EARLY_SYNTAX, replace(EARLY_SYNTAX, local_layers=1))
    )
    assert len(alone.links) == len(with_layers.links) - 1  # the one between the two roots
    assert named(early_flags(alone)) == named(early_flags(with_layers))


def test_a_hidden_question_matches_nothing():
    assert set().union(*named(early_flags(window(hide_question=True)))) == {"DET", "NOUN", "VERB"}


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Helsinki", "helsingissä", True),
        ("Москва", "Москве", True),
        ("스위스", "스위스의", True),
        ("café", "cafe\u0301", True),
        ("İstanbul", "istanbul'da", True),
        ("Irmak", "ırmak", True),
        ("１９３２", "1932", True),
        ("100000", "1000000", False),
        ("car", "cart", False),
    ],
)
def test_words_match_whatever_their_endings(one, other, same):
    assert (stem(one) == stem(other) != "") == same


def test_punctuation_has_no_stem():
    assert {stem(mark) for mark in ("?", "...", "«", "")} == {""}


SEPARATE = ["bert", "distilbert", "xlm-roberta", "mt5", "modernbert", "deberta-v2"]


@pytest.mark.parametrize("kind", [*SEPARATE, "mpnet", "albert", "longformer", "xlnet", "xlm"])
def test_any_backbone_starts_unchanged_and_then_reads_its_own_rows_flags(kind):
    model = SpanModel(tiny(kind), EARLY_SYNTAX).eval()
    bare = SpanModel(model.backbone, NO_LAYERS).eval()
    bare.head = model.head
    assert model(BATCH).equal(bare(BATCH))
    torch.nn.init.normal_(model.early.weight)
    flags = BATCH.syntax_features.clone()
    flags[0] = False
    logits = model(BATCH._replace(syntax_features=flags))
    assert logits[0].equal(bare(BATCH)[0]) and not logits[1].equal(bare(BATCH)[1])


@pytest.mark.parametrize(("setting", "below"), [(0, 0), (3, 3), ("middle", 2)])
def test_the_vectors_enter_above_so_many_layers(setting, below):
    model = trained(tiny("bert"), replace(EARLY_SYNTAX, early_layer=setting)).eval()
    hidden = model.backbone.embeddings(BATCH.ids[:1], BATCH.types[:1])
    for number, layer in enumerate(model.backbone.encoder.layer):
        hidden = layer(
            model.early(hidden, BATCH.syntax_features[:1]) if number == below else hidden
        )
    torch.testing.assert_close(model(BATCH)[:1], model.head(hidden))


def test_another_threads_pass_is_left_alone():
    model, others = trained(tiny("mt5")).eval(), []

    def run():
        return model.backbone(BATCH.ids).last_hidden_state

    def meanwhile(*_):
        with ThreadPoolExecutor(1) as other:
            others.append(other.submit(run).result())

    plain = run()
    model.early.register_forward_hook(meanwhile)
    model(BATCH)
    assert len(others) == 1 and others[0].equal(plain) and run().equal(plain)


@pytest.mark.parametrize("kind", ["bert", "mt5"])
@pytest.mark.parametrize("copied", [deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_reads_with_its_own_vectors(kind, copied):
    model = trained(tiny(kind)).eval()
    twin, logits = copied(model), model(BATCH)
    torch.nn.init.zeros_(model.early.weight)
    assert twin(BATCH).equal(logits) and not model(BATCH).equal(logits)


def test_a_stored_model_gives_the_logits_that_it_gave():
    """Its weights rely on the order of the flags and on the vectors' scale."""
    folder = ROOT / "tests" / "fixtures" / "export-v3-early"
    logits = trained_network(read_model(folder))[1].eval()(BATCH)[0]
    torch.testing.assert_close(
        logits, torch.tensor(json.loads((folder / "logits.json").read_text()))
    )


@pytest.mark.parametrize("kind", SEPARATE)
@pytest.mark.parametrize("checkpointing", [False, True])
def test_the_backward_pass_stops_at_frozen_layers(kind, checkpointing):
    model, outputs = trained(tiny(kind)), []
    model.layers.freeze_lowest(2)
    if checkpointing:
        model.checkpoint_activations()
    layers = torch.nn.ModuleList(model.layers.layers)
    layers[1].register_forward_hook(lambda _, given, output: outputs.append(given[0]))
    for _ in range(2):
        span_loss(model(BATCH), BATCH.answers).backward()
    assert not outputs[0].requires_grad and outputs[0].equal(outputs[-1])
    learning = {one for one in model.backbone.parameters() if one.grad is not None}
    assert learning == set(layers[2:].parameters())
    assert model.early.weight.grad.any()


@pytest.mark.parametrize("kind", ["bert", "mt5"])
def test_activation_checkpointing_changes_no_gradient(kind):
    gradients = []
    for checkpointing in (False, True):
        model = trained(tiny(kind))
        if checkpointing:
            model.checkpoint_activations()
        span_loss(model(BATCH), BATCH.answers).backward()
        gradients.append([one.grad for one in model.parameters() if one.grad is not None])
    torch.testing.assert_close(*gradients)


def test_a_step_never_reads_a_value_back_from_the_device():
    model, batch = SpanModel(tiny_bert(), EARLY_SYNTAX).to("meta"), BATCH.to("meta")
    span_loss(model(batch), batch.answers).backward()
    assert model.early.weight.grad.shape == (16, FLAGS)


def test_mixed_precision_stays_close_to_float32():
    model = trained(tiny_bert()).eval()
    with torch.autocast("cpu", torch.bfloat16):
        logits = model(BATCH)
    torch.testing.assert_close(logits, model(BATCH), atol=0.02, rtol=0)


def test_what_a_backbone_cannot_do_is_refused():
    with pytest.raises(IsdgError, match=r"has 4 layers\. Set model\.encoder\.early_layer below"):
        SpanModel(tiny("bert"), replace(EARLY_SYNTAX, early_layer=4))
    with pytest.raises(IsdgError, match=r"has 4 layers\. Set model\.optimizer\.freeze_layers"):
        layers_of(tiny("bert")).freeze_lowest(4)
    for kind in ("albert", "xlm", "flaubert"):
        with pytest.raises(IsdgError, match="cannot be frozen one by one"):
            layers_of(tiny(kind)).freeze_lowest(2)
    funnel = transformers.FunnelConfig(d_model=16, n_head=2, d_inner=32, block_sizes=[2, 2, 2])
    with pytest.raises(IsdgError, match="not one stack"):
        trained(transformers.FunnelModel(funnel))(BATCH)
    with pytest.raises(IsdgError, match=r"Leave out model\.activation_checkpointing"):
        trained(tiny("xlnet")).checkpoint_activations()
