"""Running a backbone layer by layer, and reading its attention from the same pass."""

import pytest
import torch

from isdg.config import NO_LAYERS, EncoderConfig
from isdg.features.batching import Collator
from isdg.nn.attention_weights import AttentionRecorder
from isdg.nn.batch import Batch
from isdg.nn.layers import BERT_LIKE, Stack, layers_of
from isdg.nn.loss import span_loss
from isdg.nn.model import SpanModel
from tests.support.builders import letter_tokenizer, tiny, windows_for

TOKENS = letter_tokenizer()(
    ["a b", "c"], ["d e f g h i j k l m", "n"], padding=True, return_tensors="pt"
)
BATCH = Batch.of_tokens(TOKENS)
OPTIONS = {
    "modernbert": {"local_attention": 4},
    "electra": {"embedding_size": 8},
    "albert": {"num_hidden_groups": 2},
}


def encoder(kind):
    sizes = {"initializer_range": 0.3, "intermediate_size": 16}
    return tiny(kind, **sizes, **OPTIONS.get(kind, {})).eval()


def own_output(model, **options):
    typed = getattr(model.config, "type_vocab_size", 0) > 1
    given = {name: x for name, x in TOKENS.items() if typed or name != "token_type_ids"}
    return model(**given, **options)


@pytest.mark.parametrize("kind", [*BERT_LIKE, "albert", "modernbert"])
@pytest.mark.parametrize("cut", [0, 1, 3])
def test_layer_by_layer_gives_the_states_of_transformers(kind, cut):
    model = encoder(kind)
    stack = layers_of(model)
    assert isinstance(stack, Stack)
    lower = stack.run_layers(stack.embed(BATCH), BATCH, 0, cut)
    states = stack.run_layers(lower, BATCH, cut, stack.depth)
    torch.testing.assert_close(states[BATCH.mask], own_output(model).last_hidden_state[BATCH.mask])


@pytest.mark.parametrize("kind", ["bert", "distilbert", "albert", "modernbert", "deberta-v2"])
def test_the_recorded_attention_is_that_of_the_last_layer(kind):
    network = SpanModel(encoder(kind), NO_LAYERS).eval()
    kernel, recorder = network.backbone.config._attn_implementation, AttentionRecorder(network)
    network(BATCH)
    weights = recorder.weights(BATCH)["backbone"]
    assert network.backbone.config._attn_implementation == kernel
    network.backbone.set_attn_implementation("eager")
    expected = own_output(network.backbone, output_attentions=True).attentions[-1]
    torch.testing.assert_close(*(x.transpose(1, 2)[BATCH.mask] for x in (weights, expected)))


def test_a_backbone_without_weights_for_every_pair_gives_none():
    network = SpanModel(tiny("longformer"), NO_LAYERS).eval()
    recorder = AttentionRecorder(network)
    network(BATCH)
    assert recorder.weights(BATCH) == {}


def test_every_weight_gets_a_gradient_where_no_root_path_goes_on():
    config = EncoderConfig(path_length=1)
    network = SpanModel(tiny("distilbert"), config)
    batch = Collator(config, 0)(windows_for(letter_tokenizer(), "a b", "c d")[1])
    span_loss(network(batch), batch.answers).backward()
    assert [name for name, x in network.named_parameters() if x.grad is None] == []
