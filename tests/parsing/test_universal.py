import json
import pickle
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from isdg.core.errors import IsdgError
from isdg.core.int8 import Int8Linear, int8_runs_on
from isdg.core.schema import UD_RELATIONS
from isdg.core.store import text_key
from isdg.parsing import fill_cache, make_parser, parse_texts
from isdg.parsing.cache import parse_cache
from isdg.parsing.trees import MAX_SENTENCE_TOKENS, Token, Word
from isdg.parsing.universal import pipeline
from isdg.parsing.universal.encoder import Encoder, overlapping_windows
from isdg.parsing.universal.folder import CONFIG, WEIGHTS, HeadConfig
from isdg.parsing.universal.passages import as_slices
from tests.parsing.test_parsing import assert_well_formed, everything, ranges
from tests.support.builders import letter_tokenizer, save_backbone, tiny_bert
from tests.support.hub import from_hub
from tests.support.toy_head import save_head

CPU = torch.device("cpu")
AWKWARD = "ab. \n\r\t\x00\x1c\x85\xa0\u0301\u200b\u200d\u2029\ufeff\ud800中ก👩ﷺ▁"
TEXTS = st.text() | st.text(st.sampled_from(AWKWARD))
PROSE = ["Where is it?", "A dog ran.", "A cat sat.", "It rains. " * 50, "We ate. They slept.", ""]


@pytest.fixture(scope="module")
def toy(tmp_path_factory, backbone):
    return make_parser(f"universal:{save_head(tmp_path_factory.mktemp('head'), backbone)}", "cpu")


@pytest.fixture(scope="module")
def shipped():
    from_hub(HeadConfig.encoder)
    return make_parser("universal", "cpu")


def assert_sliced_trees(text, parse):
    assert_well_formed(text, parse)
    assert all(text[start:end] == form for form, start, end in ranges(parse))
    assert "".join("".join(parse.forms).split()) == "".join(text.split())
    assert ((parse.heads < 0) == (parse.relations == UD_RELATIONS.index("root"))).all()
    assert np.bincount(parse.sentences).max(initial=0) <= MAX_SENTENCE_TOKENS


@given(TEXTS)
@example("\u200b")
@example("[SEP] [PAD]")
def test_any_string_gives_trees_of_slices_that_cover_it(toy, text):
    assert_sliced_trees(text, *toy.parse([text], "und"))


def test_a_text_of_many_windows_and_pieces_is_covered(tmp_path, backbone):
    parser = make_parser(f"universal:{save_head(tmp_path, backbone, boundary=(2, 0, 2))}")
    text = "word " * 200 + "x" * 1500
    assert_sliced_trees(text, *parser.parse([text], "und"))


def test_a_sentence_that_never_ends_is_cut(tmp_path, backbone):
    parser = make_parser(f"universal:{save_head(tmp_path, backbone, boundary=(0, 99, 0))}")
    (parse,) = parser.parse(["a " * 151], "und")
    assert np.bincount(parse.sentences).tolist() == [75, 76]


def test_a_line_break_ends_a_word_and_a_blank_line_a_sentence(tmp_path, backbone):
    parser = make_parser(f"universal:{save_head(tmp_path, backbone, boundary=(99, 0, 0))}")
    (parse,) = parser.parse(["a b\r\nc\td\r\n \r\ne"], "und")
    assert parse.forms == ("a b", "c", "d", "e")
    assert parse.sentences.tolist() == [0, 0, 0, 1]


def test_a_mark_stays_with_its_letter(tmp_path, backbone):
    parser = make_parser(f"universal:{save_head(tmp_path, backbone, boundary=(0, 99, 0))}")
    assert parser.parse(["e\u0301กี👩\u200d🔬"], "und")[0].forms == ("e\u0301", "กี", "👩\u200d🔬")


@given(st.integers(1, 2000), st.integers(14, 320))
def test_windows_keep_each_subtoken_once_and_away_from_their_edges(length, size):
    windows = list(overlapping_windows(length, size))
    assert [row for _, kept in windows for row in range(length)[kept]] == list(range(length))
    for start, kept in windows:
        assert kept.start == 0 or kept.start - start >= size // 14
        assert start + size - kept.stop >= (0 if kept.stop == length else size // 14)


def test_long_texts_get_the_states_of_their_own_subtokens(tmp_path):
    model = tiny_bert()
    model.embeddings.position_embeddings.weight.data.zero_()
    name = str(save_backbone(tmp_path, model, letter_tokenizer()))
    encoder = Encoder(name, [0], CPU)
    subtokens = encoder.tokenize("the quick brown fox, " * 50)
    alone = model.eval().embeddings(torch.tensor(subtokens.ids)[:, None])
    assert torch.allclose(encoder.states([subtokens])[0].float(), alone, atol=0.01)


def test_only_the_needed_layers_are_loaded(tmp_path):
    name = str(save_backbone(tmp_path, tiny_bert(num_hidden_layers=3), letter_tokenizer()))
    assert len(Encoder(name, [1, 2], CPU).model.encoder.layer) == 2
    with pytest.raises(IsdgError, match="3 layers, and no layer 4"):
        Encoder(name, [4], CPU)


@pytest.mark.parametrize("int8", [True, False])
def test_states_do_not_depend_on_the_batch_by_one_bit(backbone, int8):
    encoder = Encoder(str(backbone), [1], CPU, int8=int8)
    texts = list(map(encoder.tokenize, PROSE))
    for text, together in zip(texts, encoder.states(texts), strict=True):
        assert torch.equal(encoder.states([text])[0], together)


@pytest.mark.skipif(not int8_runs_on(CPU), reason="not an x86 processor")
def test_int8_is_close_to_float_despite_an_outlying_channel():
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(64, 32).requires_grad_(False), torch.randn(100, 64)
    inputs[:, 3] += 500
    error = Int8Linear(layer, inputs[:50])(inputs[50:]) - layer(inputs[50:])
    assert error.abs().max() < 0.05


def test_threads_and_a_pickled_copy_give_the_parses_of_one_batch(toy):
    expected = list(map(everything, toy.parse(PROSE, "und")))
    copy = pickle.loads(pickle.dumps(toy))
    assert not copy._pipelines
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda text: everything(*copy.parse([text], "en")), PROSE)
    assert list(found) == expected


def test_parsing_leaves_the_random_generator_alone_and_ignores_autocast(toy):
    state = torch.get_rng_state()
    with torch.autocast("cpu"):
        parses = make_parser(toy.spec).parse(PROSE[:2], "und")
    assert torch.equal(torch.get_rng_state(), state)
    assert list(map(everything, parses)) == list(map(everything, toy.parse(PROSE[:2], "und")))


def test_all_languages_share_one_cache(toy):
    parse_texts(toy, ["One.", "Two."], "sw")
    assert fill_cache(toy, ["One.", "Two.", "Three."], "und") == 1


def test_the_identity_follows_the_contents_and_not_the_place(tmp_path, backbone, toy):
    encoder = shutil.copytree(backbone, tmp_path / "encoder")
    parser = make_parser(f"universal:{save_head(tmp_path / 'head', encoder)}")
    assert parser.identity("th") == toy.identity("en")
    before = everything(*parser.parse(PROSE[:1], "und"))
    save_head(tmp_path / "head", encoder, seed=1)
    assert (second := parser.identity("en")) != toy.identity("en")
    assert everything(*parser.parse(PROSE[:1], "und")) != before
    tiny_bert(intermediate_size=8).save_pretrained(encoder)
    assert parser.identity("en") != second


@pytest.mark.skipif(not int8_runs_on(CPU), reason="not an x86 processor")
def test_int8_and_float32_never_serve_each_others_parses(toy, monkeypatch):
    identity = toy.identity("und")
    # Earlier releases kept both kinds under one key.
    earlier = Mock(identity=lambda lang: identity.rpartition("/")[0])
    parse_cache(earlier, "und").write({text_key("One."): b"of either kind"})
    assert fill_cache(toy, ["One."], "und") == 1
    on_gpu = make_parser(toy.spec, "cuda:1").identity("und")
    with monkeypatch.context() as arm:
        arm.setattr(platform, "machine", lambda: "aarch64")
        parser = make_parser(toy.spec, "cpu")
        assert parser.identity("und") == on_gpu != identity
        assert [fill_cache(parser, ["One."], "und") for _ in range(2)] == [1, 0]
        assert not parser._pipelines[on_gpu].encoder.int8
    assert fill_cache(toy, ["One."], "und") == 0
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert make_parser(toy.spec).identity("und") == on_gpu


class Transfers(torch.overrides.TorchFunctionMode):
    """Counts the calls that on a GPU would copy to or from the host, or wait for it."""

    count = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.count += function.__name__ in ("to", "cpu", "tolist", "item", "new_tensor", "__bool__")
        return function(*args, **kwargs or {})


@pytest.mark.skipif(not int8_runs_on(CPU), reason="a CPU encodes float32 windows one by one")
def test_many_paragraphs_need_no_more_transfers_than_one(toy):
    toy.parse(["Loading."], "und")
    texts, counts = [f"Dog {number} ran." for number in range(10, 40)], []
    for batch in (texts[:1], texts):
        with Transfers() as transfers:
            toy.parse(batch, "und")
        counts.append(transfers.count)
    assert 0 < counts[1] == counts[0]


def test_parses_do_not_depend_on_where_the_heads_batches_end(toy, monkeypatch):
    texts = [*PROSE, "A first paragraph.\n\nA second one."]
    expected = list(map(everything, toy.parse(texts, "und")))
    for limit in ("_BATCH_WORDS", "_BATCH_SUBTOKENS"):
        monkeypatch.setattr(pipeline, limit, 1)
        assert list(map(everything, toy.parse(texts, "und"))) == expected


def test_a_warm_cache_needs_no_encoder(toy):
    parse_texts(toy, ["One."], "und")
    code = (
        "import sys; from isdg.parsing import make_parser, parse_texts\n"
        f"parse_texts(make_parser({toy.spec!r}), ['One.'], 'en'); "
        "print('transformers' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (CONFIG, None, "holds no parser head"),
        (CONFIG, b"{", "config.json is damaged"),
        (CONFIG, {"layers": []}, "config.json is damaged"),
        (CONFIG, {"layers": [1]}, "head.safetensors is damaged"),
        (CONFIG, {"format": 2}, "Upgrade isdg"),
        (CONFIG, {"encoder": "/no/such/folder"}, "cannot use the encoder /no/such/folder"),
        (WEIGHTS, b"not tensors", "head.safetensors is damaged"),
    ],
    ids=["missing", "cut", "no-layers", "other-layers", "newer", "no-encoder", "weights"],
)
def test_a_faulty_folder_is_explained(tmp_path, backbone, name, change, message):
    path = save_head(tmp_path / "head", backbone) / name
    if isinstance(change, dict):
        change = json.dumps(json.loads(path.read_text()) | change).encode()
    path.write_bytes(change) if change else path.unlink()
    with pytest.raises(IsdgError, match=message):
        parse_texts(make_parser(f"universal:{path.parent}"), ["a"], "und")


@pytest.mark.parametrize(
    ("surface", "forms", "expected"),
    [
        ("Don't", ["do", "n't"], [("Do", "X", 3), ("n't", "ADP", 1)]),
        ("del", ["de", "el"], [("de", "X", 3), ("l", "ADP", 1)]),
        ("dámelo", ["da", "me", "lo"], [("dá", "X", 4), ("me", "ADP", 1), ("lo", "ADP", 1)]),
        ("im", ["in", "dem"], [("im", "X", 2)]),
    ],
)
def test_multi_word_tokens_become_slices(surface, forms, expected):
    text, size = f"{surface} go", len(surface)
    words = [Word(forms[0], "X", len(forms) + 1, "dep")]
    words += [Word(form, "ADP", 1, "case") for form in forms[1:]]
    sentence = [Token(0, size, words), Token(size + 1, size + 3, [Word("go", "VERB", 0, "root")])]
    found = [(text[a:b], word.upos, word.head) for a, b, (word,) in as_slices(text, sentence)]
    assert found == [*expected, ("go", "VERB", 0)]


def test_the_shipped_head_parses_with_no_language_named(shipped):
    texts = ["The dog chased a cat. Who saw it?", "Der Hund jagte eine Katze.", "我喜欢音乐。"]
    english, german, chinese = shipped.parse(texts, "und")
    assert english.sentences.tolist() == [0] * 6 + [1] * 4
    assert english.heads.tolist() == [1, 2, -1, 4, 2, 2, 7, -1, 7, 7]
    relations = [UD_RELATIONS[index] for index in german.relations]
    assert relations == ["det", "nsubj", "root", "det", "obj", "punct"]
    assert (chinese.forms[0], chinese.forms[-1]) == ("我", "。")


def test_the_shipped_head_covers_awkward_text_alike_in_any_batch(shipped):
    texts = [AWKWARD, "<s> </s> <mask>", "\u200b", "Mtoto anasoma kitabu.", *PROSE[:3]]
    for text, parse in zip(texts, shipped.parse(texts, "und"), strict=True):
        assert_sliced_trees(text, parse)
        assert everything(parse) == everything(*shipped.parse([text], "sw"))
