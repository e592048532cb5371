"""Exports, the Python reader, `isdg answer`, unanswerable questions and upgraded models."""

import json
import shutil
import socket

import numpy as np
import pytest
import torch
import transformers

import isdg as package
from isdg.config import EncoderConfig
from isdg.features.batching import Collator
from isdg.lightning_modules.module import QAModule
from isdg.models.decoding import best_threshold
from tests.conftest import ROOT
from tests.support.builders import (
    letter_tokenizer,
    number_rows,
    save_backbone,
    tiny_bert,
    windows_for,
    write_squad,
)
from tests.support.hub import from_hub
from tests.support.project import checkpoint, predictions, results, sets
from tests.support.toy_stanza import toy_stanza  # noqa: F401

MODEL = ROOT / "tests" / "fixtures" / "export-v1"
ASK = ["answer", MODEL, "--parser=flat", "--lang=en", "--question=How many?"]


@pytest.fixture(scope="module")
def reader():
    return package.load(MODEL, parser="flat", batch_size=2)


def test_an_export_answers_as_its_run_did_and_needs_nothing_else(project, backbone, monkeypatch):
    copy = shutil.copytree(backbone, project.folder / "copy")
    project.run("fit", f"--model.backbone={copy}", "--model.inputs.tokenization=words")
    test = project.run("test", "--ckpt_path=best")
    shutil.rmtree(copy)
    folder = project.export()
    assert {path.suffix for path in folder.iterdir()} == {".json", ".md", ".safetensors"}
    f1, card = results(test)["average"]["f1"], (folder / "README.md").read_text()
    assert all(f"### {split}" in card for split in ("Validation", "Test"))
    scorer = results(test)["sets"]["numbers"]["scorer"]
    assert card.count(f"| numbers | en | {scorer} | 16 | {f1:.1f} |") == 2

    monkeypatch.setattr(socket, "socket", None)
    monkeypatch.setattr(torch, "load", None)
    ids, questions, contexts, _ = zip(*number_rows(16), strict=True)
    answers = package.load(folder, parser="flat")(questions, contexts, lang="en")
    assert {name: best.text for name, [best] in zip(ids, answers, strict=True)} == predictions(test)
    status, _, err = project.isdg("export", project.root, folder)
    assert (status, "already exists" in err, (folder / "README.md").read_text()) == (1, True, card)


def test_a_batch_gives_what_single_questions_give(reader):
    contexts = ["ab 12 cde. So it is.", "h " * 900 + "fg 17 ab."]
    batch = reader(["How many?", "How?"], contexts, lang="en", question_lang=["en", "de"], top_k=3)
    alone = reader("How?", contexts[1], lang="en", top_k=3)
    assert [(a.start, a.end) for a in alone] == [(a.start, a.end) for a in batch[1]]
    assert [a.score for a in alone] == pytest.approx([a.score for a in batch[1]], abs=1e-5)
    for context, answers in zip(contexts, batch, strict=True):
        assert all(context[a.start : a.end] == a.text and 0 <= a.score <= 1 for a in answers)
    assert (batch[0][0].text, len(alone), reader([], [], lang="en")) == ("12", 3, [])


def test_answering_writes_nothing_to_disk(reader, cache):
    assert [
        reader(question, "ab 12 cde.", lang="en")[0].text for question in ("How many?", "How?")
    ] == ["12"] * 2
    assert not cache.exists()


def test_without_validation_a_model_trained_to_abstain_still_can(project):
    gold = write_squad(project.folder / "v2.json", [("a", "Q?", "b", None), ("b", "Q?", "c", "c")])
    run = project.run("fit", f"--data.train={sets(v2=gold)}", "--data.val=null")
    assert checkpoint(run)["isdg"]["no_answer_threshold"] == 0.5


def test_a_context_without_subtokens_has_no_answer(reader):
    assert reader("How many?", "\u200b", lang="en") == [package.Answer("", 0, 0, 1.0)]


@pytest.mark.parametrize(
    ("arguments", "options", "words"),
    [
        (("Q?", " "), {}, "context is empty"),
        ((["Q?", ""], "a"), {}, "question 1: the question is empty"),
        ((["Q?", "Q?"], ["a"]), {}, "one for each of the 2"),
        (("Q?", None), {}, "`context` must be"),
        ((None, "a"), {}, "`question` must be"),
        (("Q?", "a\ud83d"), {}, "lone surrogate"),
        (("Q?", "a" * 1_000_001), {}, "limit"),
        (("Q?", "a"), {"top_k": 0}, "top_k"),
        (("Q?", "a"), {"lang": "no such"}, "language"),
    ],
)
def test_the_reader_refuses_bad_input(reader, arguments, options, words):
    with pytest.raises(package.IsdgError, match=words):
        reader(*arguments, **{"lang": "en"} | options)


def test_new_text_is_parsed_with_stanza(toy_stanza, monkeypatch):  # noqa: F811
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(toy_stanza))
    reader, context = package.load(MODEL, parser="stanza"), "Ana va al mar."
    [answer] = reader("Where does Ana live?", context, lang="es", question_lang="en")
    assert answer.text == context[answer.start : answer.end] != ""
    with pytest.raises(package.IsdgError, match=r'"sw".*flat'):
        reader("Wapi?", context, lang="es", question_lang="sw")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_answer_reads_a_context_file(isdg, tmp_path, encoding):
    context = "ab\r\ncde 12 fg. So it is."
    (tmp_path / "text").write_bytes(context.encode(encoding))
    _, out, _ = isdg(*ASK, "--context-file", tmp_path / "text", "--top-k=2", "--json")
    assert out == isdg(*ASK, "--context", context, "--top-k=2", "--json")[1]
    best, _ = json.loads(out)
    assert best == {"text": "12", "start": 8, "end": 10, "score": best["score"]}


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("isdg.json", None, "no span head"),
        ("isdg.json", '{"format": 99}', "Upgrade isdg"),
        ("isdg.json", '{"format": "1"}', "damaged"),
        ("isdg.json", "[", "damaged"),
        ("model.safetensors", "cut", "damaged"),
        ("tokenizer.json", None, "damaged"),
        ("tokenizer.json", "{}", "damaged"),
        ("config.json", "{", "damaged"),
    ],
)
def test_a_damaged_export_is_refused(isdg, tmp_path, file, content, words):
    path = shutil.copytree(MODEL, tmp_path / "model") / file
    path.unlink() if content is None else path.write_text(content)
    status, _, err = isdg("answer", path.parent, "--question=a", "--context=b")
    assert (status, words in err) == (1, True), err


def test_unanswerable_questions_are_learned_tuned_scored_and_exported(project):
    rows = number_rows(8)
    rows += [
        (f"no-{name}", asked, text.replace(gold, "xy"), None) for name, asked, text, gold in rows
    ]
    gold = write_squad(project.folder / "v2.json", rows)
    data = [f"--data.{split}={sets(v2=gold)}" for split in ("train", "val", "test")]
    fit = project.run(
        "fit", *data, "--trainer.max_epochs=10", "--trainer.check_val_every_n_epoch=10"
    )
    test = project.run("test", *data, "--ckpt_path=best")
    assert (
        0
        < results(test)["no_answer_threshold"]
        == checkpoint(fit)["isdg"]["no_answer_threshold"]
        < 1
    )
    assert predictions(test, "v2") == {name: answer or "" for name, *_, answer in rows}
    scored = project.isdg("score", gold, test / "predictions" / "v2.json", "--json")[1]
    assert results(test)["average"] == {"exact_match": 100, "f1": 100}
    assert json.loads(scored).items() >= results(test)["average"].items()

    none, span = package.load(project.export(), parser="flat")(*rows[-1][1:3], lang="en", top_k=2)
    assert (none.text, none.start, none.end, none.score > 0.5, span.text != "") == (
        "",
        0,
        0,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("scores", "gains", "expected"),
    [
        ([0.1, 0.9, 0.3, 0.5], [1, -1, 1, -1], 0.4),
        ([0.2, 0.6], [-1, -1], 0.1),
        ([0.2, 0.6], [1, 1], 0.8),
        ([0.2, 0.6, 0.6], [1, 0.5, -1], 0.4),
    ],
)
def test_the_threshold_with_the_best_f1(scores, gains, expected):
    assert best_threshold(np.array(scores), np.array(gains)) == pytest.approx(expected)


@pytest.mark.parametrize("name", [None, "distilbert/distilbert-base-cased-distilled-squad"])
def test_a_gated_upgrade_starts_at_the_checkpoints_own_logits(tmp_path, name):
    tiny = tiny_bert(transformers.BertForQuestionAnswering)
    name = from_hub(name) if name else str(save_backbone(tmp_path, tiny, letter_tokenizer()))
    module = QAModule(name, encoder=EncoderConfig(fusion="gated"))
    module.configure_model()
    tokenizer, texts = module.backbone.tokenizer, ("Where is Lima?", "Lima is in Peru.")
    batch = Collator(module.architecture.encoder, 0)(windows_for(tokenizer, *texts)[1])
    plain = transformers.AutoModelForQuestionAnswering.from_pretrained(name)
    expected = plain(**tokenizer(*texts, return_tensors="pt"))
    logits = module.eval()(batch)
    torch.testing.assert_close(
        logits, torch.stack([expected.start_logits, expected.end_logits], -1), atol=1e-6, rtol=0
    )
    logits.sum().backward()
    assert module.network.encoder.gate.scale.grad.abs().min() > 0
