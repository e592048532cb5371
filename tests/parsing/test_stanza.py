"""The Stanza adapter, on real toy pipelines. Nothing here may open a connection."""

import json
import random
import shutil
import socket
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
import stanza
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from stanza.models.common.chuliu_edmonds import chuliu_edmonds_one_root
from stanza.models.depparse import model as depparse

from isdg.core.errors import IsdgError
from isdg.parsing import make_parser, parse_texts, pieces, trees, workers
from isdg.parsing.stanza import annotate, load_stanza, tokens_of
from isdg.parsing.stanza_models import find_models, models_folder
from isdg.parsing.tagging import make_tagger
from isdg.parsing.trees import best_tree, build_parse
from tests.parsing.test_parsing import assert_well_formed, everything, ranges, tree
from tests.support.toy_stanza import toy_stanza  # noqa: F401


@pytest.fixture(scope="module", autouse=True)
def models(toy_stanza):  # noqa: F811
    def refuse(*args, **kwargs):
        pytest.fail("the network was touched")

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STANZA_RESOURCES_DIR", str(toy_stanza))
        patch.setattr(socket.socket, "connect", refuse)
        patch.setattr(stanza.resources.common, "download_file", refuse)
        yield toy_stanza


@pytest.fixture(scope="module")
def parser():
    return make_parser("stanza")


@pytest.fixture
def own_models(models, tmp_path, monkeypatch):
    """A copy that a test may change."""
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(tmp_path / "models"))
    return shutil.copytree(models, tmp_path / "models")


def edit_catalogue(folder, change):
    resources = json.loads((folder / "resources.json").read_text())
    change(resources)
    (folder / "resources.json").write_text(json.dumps(resources))


def test_trees_of_two_sentences(parser):
    (parse,) = parser.parse(["Ana lives in Lima. Her dog sleeps."], "en")
    assert parse.sentences.tolist() == [0] * 5 + [1] * 4
    assert tree(parse)[5:] == [
        ("PRON", 6, "nmod"),
        ("NOUN", 7, "nsubj"),
        ("VERB", -1, "root"),
        ("PUNCT", 7, "punct"),
    ]


def test_multi_word_tokens(parser):
    unspelled, spelled = parser.parse(["Ana va al mar.", "Ana quiere verlo."], "es")
    assert ranges(unspelled)[2:4] == [("a", 7, 9), ("el", 7, 9)]
    assert ranges(spelled)[2:4] == [("ver", 11, 14), ("lo", 14, 16)]


def test_blank_texts_are_empty_parses(parser):
    parses = parse_texts(parser, ["Ana vive.", "", "  "], "es")
    assert [parse.forms for parse in parses] == [("Ana", "vive", "."), (), ()]
    assert [parse.forms for parse in parser.parse(["", "\x96"], "es")] == [(), ()]


def test_5000_words_without_punctuation_are_cut(parser):
    text = "Ana va al mar " * 1250
    (parse,) = parser.parse([text], "es")
    assert_well_formed(text, parse)
    spans = sorted({(start, end) for _, start, end in ranges(parse)})
    # The toy tokeniser joins a few words where Stanza's 1,000-character windows meet.
    assert " ".join(text[start:end] for start, end in spans) == text.strip()
    assert ranges(parse)[-2:] == [("el", 17493, 17495), ("mar", 17496, 17499)]
    tokens = [len(set(parse.starts[parse.sentences == n])) for n in set(parse.sentences)]
    assert 100 < max(tokens) <= 150


def test_a_word_that_stanza_calls_unk_is_sliced_from_the_text(parser):
    address = "https://example.org/" + "a" * 200
    (parse,) = parser.parse([f"Ana lives in {address} ."], "en")
    assert ranges(parse)[3] == (address, 13, 233)


def test_languages_with_and_without_mwt_load_once_each(monkeypatch):
    loads, pipeline = [], stanza.Pipeline
    monkeypatch.setattr(
        stanza, "Pipeline", lambda x, **rest: loads.append(x) or pipeline(x, **rest)
    )
    parser = make_parser("stanza:toy")
    for _ in range(2):
        assert parser.parse(["Анна живёт дома."], "ru")[0].forms == ("Анна", "живёт", "дома", ".")
        assert len(parser.parse(["Ana va al mar."], "es")[0].forms) == 6
    assert loads == ["ru", "es"]


@settings(max_examples=25)
@given(st.lists(st.text(" \n\r\t\xa0\x1c\x00\u200b\u0301.Ana l北🙂", max_size=30), max_size=4))
def test_any_texts_give_trees_that_do_not_depend_on_their_batch(parser, texts):
    for text, parse in zip(texts, parser.parse(texts, "es"), strict=True):
        assert_well_formed(text, parse)
        assert everything(parse) == everything(parser.parse([text], "es")[0])


def host_state():
    return (
        torch.get_rng_state().tolist(),
        random.getstate(),
        np.random.get_state()[1].tolist(),
        torch.get_num_threads(),
        torch.is_grad_enabled(),
        stanza.logger.level,
        list(warnings.filters),
        dict(vars(depparse)),
        dict(vars(depparse.GraphParser)),
    )


@pytest.mark.parametrize("kind", ["parser", "tagger"])
def test_threads_get_one_threads_results_and_leave_the_host_alone(kind, monkeypatch):
    def run(tool, text):
        if kind == "tagger":
            return tool.tag([text], "es", need=["upos"])
        return everything(tool.parse([text], "es")[0])

    make = make_parser if kind == "parser" else make_tagger
    texts = ["Ana va al mar. " * n + "Ana quiere verlo." for n in range(16)]
    expected = list(map(partial(run, make("stanza")), texts))
    loads, pipeline = [], stanza.Pipeline
    monkeypatch.setattr(stanza, "Pipeline", lambda x, **kw: loads.append(x) or pipeline(x, **kw))
    before = host_state()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(partial(run, make("stanza")), texts)) == expected
    assert host_state() == before and loads == ["es"]


@pytest.mark.parametrize("lang", ["sw", "bn", "url"])
def test_a_language_without_a_parser_names_the_way_on(own_models, lang):
    edit_catalogue(own_models, lambda r: r.update(bn={"tokenize": {"default": {}}}, url="address"))
    with pytest.raises(IsdgError, match=rf'no parser for the language "{lang}"') as caught:
        make_parser("stanza").identity(lang)
    for remedy in ("--data.parser universal", "parser: universal", "--parser universal", "`flat`"):
        assert remedy in str(caught.value)


def test_an_unknown_package_is_named():
    with pytest.raises(IsdgError, match='no "gsd" Stanza parser'):
        make_parser("stanza:gsd").identity("es")


@pytest.mark.parametrize("alias", [{}, {"zh": {"alias": "zh-hans"}}])
def test_chinese_is_zh_hans(own_models, alias):
    (own_models / "ru").rename(own_models / "zh-hans")
    edit_catalogue(own_models, lambda r: r.update({"zh-hans": r.pop("ru"), **alias}))
    assert make_parser("stanza").parse(["Ana lives."], "zh")[0].forms == ("Ana", "lives", ".")


def test_identity_follows_contents_not_places(models, own_models, monkeypatch):
    moved = make_parser("stanza").identity("es")
    needs = {"dependencies": [{"model": "pretrain", "package": "toy"}]}
    edit_catalogue(own_models, lambda r: r["es"]["pos"].update(toy=needs))
    (own_models / "es" / "pretrain").mkdir()
    seen = {moved}
    for file, content in [("pretrain", b"1"), ("pretrain", b"22"), ("mwt", b"3")]:
        (own_models / "es" / file / "toy.pt").write_bytes(content)
        seen.add(make_parser("stanza").identity("es"))
    assert len(seen) == 4
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(models))
    assert make_parser("stanza").identity("es") == moved


def test_a_warm_cache_needs_no_stanza(parser):
    parse_texts(parser, ["Ana vive."], "es")
    code = (
        "import sys; from isdg.parsing import make_parser, parse_texts\n"
        "print(parse_texts(make_parser('stanza'), ['Ana vive.'], 'es')[0].forms, "
        "{'torch', 'stanza'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output == "('Ana', 'vive', '.') set()\n"


def test_the_default_folder_is_stanzas_own(monkeypatch):
    monkeypatch.delenv("STANZA_RESOURCES_DIR")
    assert str(models_folder()) == f"{stanza.resources.common.USER_CACHE_DIR}/resources"


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"), "Memory ran out"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "Memory ran out"),
        (MemoryError(), "Memory ran out"),
        (PermissionError(13, "Permission denied"), "Permission denied.*Mend that cause"),
        (ImportError("No module named peft"), "peft.*Mend that cause"),
    ],
)
def test_sound_models_are_not_blamed_for_a_failed_load(monkeypatch, error, remedy):
    monkeypatch.setattr(stanza, "Pipeline", Mock(side_effect=error))
    with pytest.raises(IsdgError, match=remedy) as caught:
        parse_texts(make_parser("stanza"), ["Ana vive."], "es")
    assert "delete" not in str(caught.value).lower()


def test_the_device_reaches_stanza(monkeypatch):
    monkeypatch.setattr(stanza.pipeline.core, "default_device", lambda: "meta")
    parser, tagger = make_parser("stanza", torch.device("cpu")), make_tagger("stanza", "cpu")
    assert parser.parse(["Ana vive."], "es")[0].forms == ("Ana", "vive", ".")
    assert tagger.tag(["Ana vive."], "es", need=["upos"])[0].words[0].upos == "PROPN"
    assert load_stanza(find_models("es", None), None).device == "meta"
    with pytest.raises(IsdgError, match="device 'abacus'"):
        parse_texts(make_parser("stanza", "abacus"), ["Ana vive."], "es")


@pytest.mark.parametrize(
    ("device", "gpu", "expected"),
    [(None, True, 0), ("cuda:1", True, 0), ("cpu", True, 1), (None, False, 1)],
)
def test_workers_are_started_only_on_the_cpu(monkeypatch, device, gpu, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu)
    monkeypatch.setattr(workers, "_parse_batch", Mock())
    monkeypatch.setattr(workers, "as_completed", iter)
    monkeypatch.setattr(workers, "ProcessPoolExecutor", pool := Mock())
    assert (
        len(list(workers.parse_batches(make_parser("stanza", device), [["a"], ["b"]], "es", 4)))
        == 2
    )
    assert pool.call_count == expected


def test_a_long_text_is_parsed_in_batches_to_the_same_trees(parser, monkeypatch):
    text = "Ana va al mar. Ana vive.\n\nAna quiere verlo.\n\n" * 8
    (whole,) = parser.parse([text], "es")
    monkeypatch.setattr(pieces, "_PIECE_CHARACTERS", 60)
    monkeypatch.setattr(pieces, "BATCH_CHARACTERS", 100)
    monkeypatch.setattr("isdg.parsing.stanza.annotate", spy := Mock(wraps=annotate))
    assert everything(parser.parse([text], "es")[0]) == everything(whole)
    assert max(len("".join(call.args[1])) for call in spy.call_args_list) < 160


def test_damaged_models_and_catalogue(own_models):
    (own_models / "es" / "pos" / "toy.pt").write_bytes(b"half a file")
    with pytest.raises(IsdgError, match=r"cannot load its models in .*es .*delete that folder"):
        parse_texts(make_parser("stanza"), ["Ana vive."], "es")
    (own_models / "resources.json").write_text("{")
    with pytest.raises(IsdgError, match=r"resources\.json.*Delete it"):
        make_parser("stanza").identity("es")


@given(st.integers(0, 10**6), st.integers(2, 12), st.sampled_from([-5, 0, 5]))
def test_quick_decoding_finds_stanzas_tree(seed, size, root_bias):
    scores = np.random.default_rng(seed).normal(-20, 2, (size, size)).astype(np.float32)
    scores[:, 0] += root_bias
    assert best_tree(scores).tolist() == chuliu_edmonds_one_root(scores).tolist()


def test_our_pipeline_decodes_the_quick_way(monkeypatch):
    sizes = []
    monkeypatch.setattr(
        trees, "best_tree", lambda scores: sizes.append(len(scores)) or best_tree(scores)
    )
    make_parser("stanza").parse(["Ana vive."], "es")
    assert sizes == [4]


def test_bulk_parses_equal_plain_stanza_on_real_text(shared, monkeypatch):
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(shared / "stanza"))
    file = next((shared / "data" / "xquad").glob("*de.json"))
    paragraphs = json.loads(file.read_bytes())["data"][1]["paragraphs"][:3]
    texts = [text for p in paragraphs for text in (p["context"], p["qas"][0]["question"])]
    plain = stanza.Pipeline("de", str(shared / "stanza"), download_method=None, verbose=False)
    for text, parse in zip(texts, parse_texts(make_parser("stanza"), texts, "de"), strict=True):
        expected = build_parse(text, map(tokens_of, plain(text).sentences))
        assert everything(parse) == everything(expected)
