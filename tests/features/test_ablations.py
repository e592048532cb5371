"""The question hidden, tags written into the text, and entities as an input."""

from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from transformers import AutoConfig, AutoModelForTextEncoding

import isdg as package
from isdg.config import EncoderConfig, InputConfig
from isdg.core.schema import Example, Gold
from isdg.evaluation.runs import Run
from isdg.features.annotators import AnnotatorConfig
from isdg.features.batching import Collator
from isdg.features.preprocessing import Preprocessor
from isdg.features.subword_windows import SubwordFeaturizer
from isdg.features.windows import Annotations
from isdg.graph.edge_types import EdgeTypes
from isdg.models.decoding import Decoder
from isdg.nn.model import SpanModel
from isdg.parsing.tagging import Entity
from tests.support.builders import (
    chain_parse,
    letter_tokenizer,
    parse_of,
    parsed_texts,
    windows_for,
)
from tests.support.project import assert_same_weights, checkpoint
from tests.support.toy_tagger import save_ruler

TOKENIZER = letter_tokenizer()
TOKENIZER.add_tokens(["{", "}"])
TEXT = "Al Bo has 2"
PARSE = parse_of(
    TEXT,
    [
        ("Al", "PROPN", 3, "nsubj"),
        ("Bo", "X", 1, "flat"),
        ("has", "AUX", 0, "root"),
        ("2", "NUM", 3, "obj"),
    ],
)
EXAMPLE = Example("q", "Who is?", (TEXT,), (Gold("Al Bo", 0),), lang="en", question_lang="en")
ENTITIES = {(TEXT, "en"): [Entity(0, 5, "PER"), Entity(10, 11, "CARDINAL")], ("Who is?", "en"): []}


def window_with(hide=False, entities=False, **inputs):
    featurizer = SubwordFeaturizer(
        TOKENIZER, InputConfig(**inputs), edges=EdgeTypes(), entities=entities
    )
    parses = {(TEXT, "en"): PARSE, ("Who is?", "en"): chain_parse("Who is?")}
    [window] = featurizer.windows(
        [EXAMPLE], Annotations(parses, ENTITIES, hide_question=hide), Counter()
    )
    return window, TOKENIZER.decode(window.tokens["id"])


def test_a_hidden_question_leaves_only_its_number_of_words():
    window, text = window_with(hide=True)
    assert text == "[CLS] [UNK] [UNK] [SEP] Al Bo has 2 [SEP]"
    assert min(window.links["source"].min(), window.links["target"].min()) == 4


@pytest.mark.parametrize(
    ("tags", "shown"), [("pos", "Al PROPN Bo X has AUX 2 NUM"), ("entities", "{ Al Bo } has { 2 }")]
)
def test_inserted_tags_are_read_but_never_answered_or_counted(tags, shown):
    window, text = window_with(tags=tags)
    assert text == f"[CLS] Who is? [SEP] {shown} [SEP]"
    logits = np.zeros((len(window.tokens), 2), np.float32)
    logits[window.tokens["start"] < 0] = 50
    logits[window.first, 0] = logits[window.last, 1] = 9
    assert Decoder(4, whole_words=False)(EXAMPLE, [(window, logits)]).text(None) == "Al Bo"
    assert Decoder(3, whole_words=False)(EXAMPLE, [(window, logits)]).text(None) != "Al Bo"


@given(parsed_texts())
def test_tags_leave_the_trees_between_words_as_they_are(context):
    def arcs(tags):
        [window] = windows_for(letter_tokenizer(), "Q", context, tags=tags)[1]
        tokens = window.tokens
        owning = tokens[tokens["start"] < tokens["end"]]
        heads = np.append(tokens["start"], -9)[owning["parent"]]
        return np.stack([owning["start"], heads, owning["relation"], owning["upos"]]).tolist()

    assert arcs("pos") == arcs("none")


def test_the_entity_column_marks_names_and_leaves_the_text_alone():
    window, text = window_with(entities=True)
    assert text == window_with()[1]
    assert window.tokens["entity"].tolist() == [0] * 8 + [1, 2, 2, 2] + [0] * 5


@pytest.mark.parametrize("kind", ["bert", "roberta", "mt5"])
def test_an_untrained_entity_embedding_changes_no_logit(kind):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 4, "vocab_size": 140}
    if kind == "mt5":
        sizes |= {"d_kv": 4, "d_ff": 8}
    backbone = AutoModelForTextEncoding.from_config(AutoConfig.for_model(kind, **sizes))
    config = EncoderConfig(entities=True)
    model = SpanModel(backbone, config).eval()
    windows = [window_with(entities=True, hide=hide)[0] for hide in (False, True)]
    windows[1].tokens["id"][1:3] = 5  # RoBERTa pads with this tokeniser's unknown token
    batch = Collator(config, 0)(windows)
    logits = model(batch)
    model.entities = None
    torch.testing.assert_close(logits, model(batch))


def test_the_question_is_hidden_only_where_asked(project):
    def scores(*options):
        return [one.score for one in Run(project.run(*options)).read_answers("numbers")]

    runs = {}
    for when in ("testing", "training", "both", "never"):
        runs[when] = project.run(
            "fit", "-c", "configs/ablation/baseline.yaml", f"--data.hide_question={when}"
        )
    assert_same_weights(runs["never"], runs["testing"])
    assert_same_weights(runs["training"], runs["both"])
    seen = {
        when: tuple(one.score for one in Run(run).read_answers("numbers"))
        for when, run in runs.items()
    }
    assert len(set(seen.values())) == 4
    options = ["--data.hide_question=testing", "--model.decoding.rules=paper"]
    hidden = scores("test", "--ckpt_path=best", *options)
    assert hidden == pytest.approx(seen["testing"])


@pytest.mark.parametrize("ablation", ["tagged-pos", "tagged-entities", "entity-embedding"])
def test_a_tagged_model_answers_after_export_as_in_its_run(project, ablation):
    tagger = save_ruler(project.folder / "ruler")
    run = project.run("fit", "-c", f"configs/ablation/{ablation}.yaml", f"--data.tagger={tagger}")
    reader = package.load(project.export(), parser="flat", tagger=tagger)
    for record in list(Run(run).read_answers("numbers"))[:4]:
        [answer] = reader(record.question, record.context, lang="en")
        assert (answer.text, answer.score) == (record.text, pytest.approx(record.score, abs=1e-5))
    if ablation == "entity-embedding":
        learned = checkpoint(run)["state_dict"]["network.entities.weight"].any(1)
        assert learned.tolist() == [True] * 3 + [False] * 6  # outside, and the two of a person


def test_a_tagger_of_entities_needs_no_parts_of_speech(tmp_path):
    pipeline = pytest.importorskip("spacy").blank("xx")
    pipeline.add_pipe("entity_ruler").add_patterns([{"label": "PER", "pattern": "Al Bo"}])
    pipeline.to_disk(tmp_path / "names")
    featurizer = SubwordFeaturizer(TOKENIZER, InputConfig(), edges=None, entities=True)
    annotators = AnnotatorConfig(tagger=f"spacy:{tmp_path / 'names'}")
    [window] = Preprocessor(featurizer).windows([EXAMPLE], annotators)
    assert window.tokens["entity"][window.tokens["entity"] > 0].tolist() == [1, 2, 2, 2]
