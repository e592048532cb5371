import pytest
import torch
from hypothesis import given, settings
from pytorch_lightning.utilities import move_data_to_device

from isdg.config import EncoderConfig
from isdg.features.batching import Collator
from isdg.features.windows import list_edges, list_paths
from isdg.graph.relations import SELF
from isdg.nn import block
from isdg.nn.batch import Edges
from isdg.nn.encoder import IsdgEncoder
from isdg.nn.local import LocalAttention
from isdg.nn.loss import span_loss
from isdg.nn.model import SpanModel
from tests.support import oracle
from tests.support.builders import letter_tokenizer, parsed_texts, tiny_bert, tiny_mt5, windows_for

LETTERS = letter_tokenizer()
MASKS = ["soft", "hard"]
CONTEXTS = ["ab c dd e a b c d e ab c", "a bc"]  # chains, so the first has paths that are cut
WINDOWS = [windows_for(LETTERS, "a bb", context)[1][0] for context in CONTEXTS]


def named_edges(window):
    return {(i, j): name for i, j, name in list_edges(window)}


def assert_same_values_and_gradients(ours, literal, leaves):
    probe = torch.randn_like(ours)
    torch.testing.assert_close(ours, literal, atol=1e-5, rtol=1e-5)
    gradients = [
        torch.autograd.grad((out * probe).mean(0).sum(), leaves) for out in (ours, literal)
    ]
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("mask", MASKS)
@settings(max_examples=6)
@given(parsed_texts(1), parsed_texts(2))
def test_the_encoder_equals_the_dense_equations(mask, question, context):
    torch.manual_seed(0)
    windows = [
        *windows_for(LETTERS, question, context, window=40, question_length=6)[1][:1],
        *WINDOWS,
    ]
    config = EncoderConfig(mask=mask, local_layers=2, dropout=0)
    encoder = IsdgEncoder(16, 8, config)
    for parameter in encoder.parameters():  # far from the near-uniform attention of a fresh model
        parameter.data += torch.randn_like(parameter) * 0.1
    batch = Collator(config, 0)(windows)
    hidden = torch.randn(*batch.ids.shape, 16, requires_grad=True)
    literal = [
        oracle.encoder(encoder, x[real], upos[real], named_edges(w), list_paths(w, 99), 8)
        for w, x, upos, real in zip(windows, hidden, batch.upos, batch.mask, strict=True)
    ]
    ours = encoder(hidden, batch)[batch.mask]
    assert_same_values_and_gradients(ours, torch.cat(literal), [hidden, *encoder.parameters()])


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("sign", [1, -1])
def test_local_attention_survives_extreme_scores(mask, dtype, sign):
    torch.manual_seed(0)
    layer = LocalAttention(8, 2, mask, 0).to(dtype)
    with torch.no_grad():  # every score near 1,800 or -1,800, where exp() has no answer
        layer.project.bias[:8], layer.project.bias[8:16] = 30, 30 * sign
    batch = Collator(EncoderConfig(), 0)(WINDOWS)
    x = torch.randn(*batch.ids.shape, 8, dtype=dtype, requires_grad=True)
    padded = layer(x, batch.mask, batch.edges)
    rows = zip(WINDOWS, x, batch.mask, strict=True)
    literal = torch.cat([oracle.local_attention(layer, r[m], named_edges(w)) for w, r, m in rows])
    assert padded.isfinite().all()
    if dtype == torch.float64:
        assert_same_values_and_gradients(padded[batch.mask], literal, [x, *layer.parameters()])
    else:  # float32 holds such a score to 1e-4 only
        torch.testing.assert_close(padded[batch.mask], literal, atol=1e-3, rtol=0)
        assert torch.autograd.grad(padded.sum(), x)[0].isfinite().all()


def test_a_node_joined_to_every_other_has_no_zero_scores_to_fall_back_on():
    layer = LocalAttention(8, 2, "soft", 0)
    with torch.no_grad():
        layer.project.bias[:8], layer.project.bias[8:16] = 30, -30
    x, loop = torch.randn(1, 1, 8), Edges(*torch.tensor([[0], [0], [SELF]]))
    literal = oracle.local_attention(layer, x[0], {(0, 0): "self"})
    torch.testing.assert_close(layer(x, torch.tensor([[True]]), loop)[0], literal)


def test_the_global_weights_are_those_of_equation_11():
    encoder, batch = IsdgEncoder(16, 8, EncoderConfig()), Collator(EncoderConfig(), 0)(WINDOWS)
    x, real = torch.randn(*batch.ids.shape, 80) * 20, batch.mask[1]
    weights = encoder.global_block.weights(x, batch.mask, batch.outgoing, batch.incoming)
    _, alpha = oracle.global_block(encoder.global_block, x[1, real], list_paths(WINDOWS[1], 8), 8)
    torch.testing.assert_close(weights[1][:, real][..., real], alpha.permute(2, 0, 1))


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("backbone", [tiny_bert, lambda: tiny_mt5().encoder])
def test_logits_do_not_depend_on_the_rest_of_the_batch(mask, backbone):
    config = EncoderConfig(mask=mask)
    model, collate = SpanModel(backbone(), config).eval(), Collator(config, 0)
    alone, together = model(collate(WINDOWS[1:]))[0], model(collate(WINDOWS))[1]
    torch.testing.assert_close(together[: len(alone)], alone, atol=1e-5, rtol=0)
    assert (together[len(alone) :] == -torch.inf).all()


@pytest.mark.parametrize(
    ("width", "heads", "expected"),
    [(768, 12, (48, 3, 1020)), (1024, 16, (64, 4, 1360)), (384, 12, (48, 3, 540))],
)
def test_widths_follow_the_specification(width, heads, expected):
    with torch.device("meta"):
        encoder = IsdgEncoder(width, heads, EncoderConfig())
    assert (encoder.upos.embedding_dim, encoder.global_block.heads, encoder.width) == expected


def test_heads_that_are_padded_for_cuda_attend_the_same(monkeypatch):
    inputs = (
        *torch.randn(3, 2, 5, 12),
        torch.tensor([[True] * 5, [True] * 3 + [False] * 2]),
        2,
        0.0,
    )
    plain = block.attend(*inputs)
    monkeypatch.setitem(block._HEAD_WIDTH_MULTIPLE, "cpu", 8)
    torch.testing.assert_close(block.attend(*inputs), plain)


def test_the_loss_is_the_cross_entropy_of_start_and_end():
    logits, answers = torch.randn(3, 7, 2), torch.tensor([[0, 0], [2, 5], [6, 6]])
    torch.testing.assert_close(
        span_loss(logits, answers[:, None]), torch.nn.functional.cross_entropy(logits, answers)
    )


@pytest.mark.parametrize("mask", MASKS)
def test_activation_checkpointing_changes_no_gradient(mask):
    batch, gradients = Collator(EncoderConfig(), 0)(WINDOWS), []
    for checkpointing in (False, True):
        model = SpanModel(tiny_bert(), EncoderConfig(mask=mask))
        if checkpointing:
            model.checkpoint_activations()
        span_loss(model(batch), batch.answers).backward()
        gradients.append([p.grad for p in model.parameters() if p.grad is not None])
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("mask", MASKS)
def test_a_step_never_reads_a_value_back_from_the_device(mask):
    """Meta tensors have no values, so anything that would make a GPU wait raises."""
    config = EncoderConfig(mask=mask)
    model = SpanModel(tiny_bert(), config).to("meta")
    batch = move_data_to_device(Collator(config, 0)(WINDOWS), "meta")
    span_loss(model(batch), batch.answers).backward()
    assert model.encoder.upos.weight.grad.shape == (18, 64)


def precisions():
    cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
    halves = (torch.bfloat16, torch.float16)
    return [("cpu", t) for t in halves] + [pytest.param("cuda", t, marks=cuda) for t in halves]


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize(("device", "dtype"), precisions())
def test_mixed_precision_stays_close_to_float32(device, dtype, mask):
    model = SpanModel(tiny_bert(), EncoderConfig(mask=mask)).to(device).eval()
    batch = move_data_to_device(Collator(EncoderConfig(), 0)(WINDOWS), device)
    with torch.autocast(device, dtype):
        logits = model(batch)
    span_loss(logits, batch.answers).backward()
    torch.testing.assert_close(logits, model(batch), atol=0.02, rtol=0)
    assert all(p.grad.isfinite().all() for p in model.encoder.parameters())


@pytest.mark.parametrize("mask", MASKS)
def test_a_step_runs_on_bfloat16_weights(mask):
    config = EncoderConfig(mask=mask)
    model, batch = SpanModel(tiny_bert(), config), Collator(config, 0)(WINDOWS)
    assert span_loss(model.bfloat16()(batch), batch.answers).isfinite()
