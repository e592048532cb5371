"""One name for any model, and models that pass between isdg and plain Transformers."""

import json
import shutil
import string
from pathlib import Path

import huggingface_hub
import peft
import pytest
import sentencepiece
import torch
import transformers
from safetensors.torch import load_file
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from tokenizers import normalizers
from transformers import AutoModelForQuestionAnswering as AutoQA

import isdg as package
from isdg.features.subtokens import Subtokenizer
from isdg.models.exports import write_export
from isdg.models.loading import read_model
from isdg.models.networks import used_weights
from isdg.nn.backbone import Backbone
from tests.conftest import ROOT
from tests.support.builders import (
    letter_tokenizer,
    number_rows,
    save_backbone,
    t5_style_tokenizer,
    tiny,
    tiny_bert,
    tiny_mt5,
    write_squad,
)
from tests.support.models import built, saved
from tests.support.open_domain import open_domain
from tests.support.project import config, predictions, results

FIXTURES = ROOT / "tests" / "fixtures"
QUESTION, CONTEXT = "a b c", "d e f g h i j k l m n o p"


def tokenizer_for(kind):
    letters, specials = string.ascii_lowercase, ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if kind in ("roberta", "longformer"):
        pieces = [*specials, "Ġ", *letters, *(f"Ġ{c}" for c in letters)]
        vocabulary = {piece: index for index, piece in enumerate(pieces)}
        return transformers.RobertaTokenizer(vocabulary, [("Ġ", c) for c in letters])
    if kind == "xlm-roberta":
        pieces = [*specials, *(f"▁{c}" for c in letters)]
        return transformers.XLMRobertaTokenizer([(piece, -1.0) for piece in pieces])
    if kind == "modernbert":
        backend = letter_tokenizer().backend_tokenizer
        return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="[PAD]")
    if kind == "distilbert":
        return transformers.DistilBertTokenizer(letter_tokenizer().get_vocab(), do_lower_case=False)
    return letter_tokenizer()


def checkpoint(folder, kind="bert", **options):
    """A tiny random one, saved by Transformers."""
    torch.manual_seed(1)
    tokenizer = tokenizer_for(kind)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 16, "hidden_dim": 16, "embedding_size": 16}
    sizes |= {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
    if kind == "modernbert":
        sizes |= dict.fromkeys(f"{one}_token_id" for one in ("bos", "eos", "cls", "sep"))
    config = transformers.AutoConfig.for_model(kind, initializer_range=0.5, **sizes | options)
    return save_backbone(folder, AutoQA.from_config(config), tokenizer)


def plain_logits(folder):
    pair = transformers.AutoTokenizer.from_pretrained(folder)(
        QUESTION, CONTEXT, return_tensors="pt"
    )
    model, report = AutoQA.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values())
    output = model(**pair)
    return pair, output.start_logits[0], output.end_logits[0]


def plain_answer(folder):
    pair, starts, ends = plain_logits(folder)
    own = [i for i, sequence in enumerate(pair.sequence_ids()) if sequence == 1]
    starts, ends = starts[own].softmax(0), ends[own].softmax(0)
    score, first, last = max(
        ((starts[i] * ends[j]).item(), own[i], own[j])
        for j in range(len(own))
        for i in range(j + 1)
    )
    text = CONTEXT[pair.token_to_chars(first).start : pair.token_to_chars(last).end]
    return text.strip(), pytest.approx(score, abs=1e-5)


def answer(model):
    [best] = package.load(model, no_answer_threshold=1)(QUESTION, CONTEXT)
    return best.text, best.score


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize(
    "kind", ["bert", "distilbert", "roberta", "xlm-roberta", "electra", "deberta-v2", "modernbert"]
)
def test_a_hugging_face_checkpoint_and_its_export_answer_as_in_transformers(isdg, tmp_path, kind):
    folder = checkpoint(tmp_path / "theirs", kind, max_position_embeddings=40)
    assert answer(folder) == plain_answer(folder)
    long = CONTEXT + " q" * 200
    [best] = package.load(folder, no_answer_threshold=1)(QUESTION, long)
    assert long[best.start : best.end] == best.text != ""

    assert isdg("export", folder, tmp_path / "ours")[0] == 0
    assert answer(tmp_path / "ours") == plain_answer(folder)
    torch.testing.assert_close(plain_logits(tmp_path / "ours")[1:], plain_logits(folder)[1:])


@pytest.mark.parametrize("changes", [{"architectures": None}, {"return_dict": False}])
def test_a_config_that_is_saved_otherwise_gives_the_same_answers(tmp_path, changes):
    expected = plain_answer(checkpoint(tmp_path))
    edit(tmp_path / "config.json", **changes)
    assert answer(tmp_path) == expected


@pytest.mark.parametrize("kind", ["bert", "albert", "rembert"])
def test_token_types_are_asked_for_and_a_model_trained_on_zeros_keeps_them(isdg, tmp_path, kind):
    expected = plain_answer(folder := checkpoint(tmp_path / "theirs", kind))
    backend = letter_tokenizer().backend_tokenizer
    generic = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, pad_token="[PAD]")
    generic.save_pretrained(folder)
    assert plain_answer(folder) != expected == answer(folder)
    ours = tmp_path / "ours"
    assert isdg("export", folder, ours)[0] == 0
    assert plain_answer(ours) == expected == answer(ours)
    generic.save_pretrained(ours)  # as earlier releases stored it
    assert answer(ours) == plain_answer(folder)


def test_a_peft_adapter_answers_as_when_it_is_merged(tmp_path):
    lora = peft.LoraConfig(task_type="QUESTION_ANS", init_lora_weights=False)
    model = peft.get_peft_model(AutoQA.from_pretrained(checkpoint(tmp_path / "base")), lora)
    torch.nn.init.normal_(model.base_model.model.qa_outputs.modules_to_save.default.weight)
    model.save_pretrained(adapter := tmp_path / "adapter")
    merged = save_backbone(tmp_path / "merged", model.merge_and_unload(), letter_tokenizer())
    assert answer(adapter) == plain_answer(merged) != plain_answer(tmp_path / "base")
    shutil.rmtree(tmp_path / "base")
    with pytest.raises(package.IsdgError, match="needs its base model"):
        package.load(adapter)
    edit(adapter / "adapter_config.json", task_type="SEQ_CLS")
    with pytest.raises(package.IsdgError, match="adapter for SEQ_CLS"):
        package.load(adapter)
    edit(adapter / "adapter_config.json", megatron_config={"a": 1}, megatron_core="this")
    with pytest.raises(package.IsdgError, match="no plain LoRA adapter"):
        package.load(adapter)


def scoring(folder, usual, layers=0, **logits):
    """A checkpoint whose logits grow with these numbers, by letter. Its null has 1."""
    tokenizer = letter_tokenizer()
    model = tiny_bert(transformers.BertForQuestionAnswering, num_hidden_layers=layers)
    embeddings = model.requires_grad_(False).bert.embeddings
    for layer in (embeddings.position_embeddings, embeddings.token_type_embeddings):
        layer.weight.zero_()
    words = embeddings.word_embeddings.weight.zero_()
    words[:, 0], words[:, 1] = usual, 5
    for token, logit in (logits | {"[CLS]": 1}).items():
        words[tokenizer.convert_tokens_to_ids(token), 0] = logit
    model.qa_outputs.weight.zero_()[:, 0] = 1
    return save_backbone(folder, model, tokenizer)


def test_only_a_checkpoint_that_was_trained_to_abstain_does_so_where_its_null_wins(isdg, tmp_path):
    squad2, squad1 = scoring(tmp_path / "2", 0, x=2), scoring(tmp_path / "1", 2, z=0)
    assert isdg("export", squad2, tmp_path / "export")[0] == 0
    assert isdg("export", squad2, tmp_path / "always", "--no-answer-threshold=1")[0] == 0
    exports = [(tmp_path / "export", ""), (tmp_path / "always", "z")]
    for model, without_answer in ((squad2, ""), (squad1, "z"), *exports):
        answers = package.load(model)(["a", "a"], ["z x z", "z"])
        assert [best.text for [best] in answers] == ["x", without_answer]


def test_a_reader_abstains_alike_by_every_route_and_after_adding_isdg(project):
    folder = scoring(project.folder / "squad2", 0, x=2)
    rows = [("has", "a", "z x z", "x"), ("lacks", "a", "z z", None)]
    only_answerable = write_squad(project.folder / "train.json", rows[:1])
    write_squad(project.data, rows)
    reader = package.load(folder)
    assert (reader.abstains, reader.no_answer_threshold, reader.syntax) == (True, 0.5, "none")
    still = [f"--data.train={only_answerable}", "--data.val=null", "--model.optimizer.lr=0"]
    project.run(
        "fit", f"--model.backbone={folder}", *still, "--model.decoding.no_answer_threshold=1"
    )
    assert "this model abstains" not in project.err
    fit = project.run("fit", f"--model.backbone={folder}", *still, "--model.optimizer.new_lr=0")
    assert "every training question has an answer" in project.err
    for route in (
        [f"--model.backbone={folder}"],
        [f"--model.backbone={folder}", "--model.syntax=isdg"],
        [f"--ckpt_path={folder}"],
        [f"--ckpt_path={fit}"],
        [f"--ckpt_path={project.export(fit)}"],
    ):
        assert predictions(project.run("test", *route)) == {"has": "x", "lacks": ""}
        assert "abstains where the no-answer score is above 0.5" in project.err


def test_a_model_that_does_more_than_its_weights_show_is_refused(tmp_path):
    with pytest.raises(package.IsdgError, match=r"answers in another way.*isdg fit"):
        package.load(checkpoint(tmp_path, "longformer", attention_window=4))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, "has no span head"),
        ({"architectures": ["BertForQuestionAnswering"]}, "span head .* has no weights"),
        ({"quantization_config": {"quant_method": "gptq"}}, "quantised"),
        ({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}, "never runs"),
        ({"tokenizer_class": "AutoModel"}, "damaged"),
    ],
)
def test_a_checkpoint_that_cannot_answer_is_refused(tmp_path, backbone, changes, words):
    edit(shutil.copytree(backbone, tmp_path / "model") / "config.json", **changes)
    with pytest.raises(package.IsdgError, match=words):
        package.load(tmp_path / "model")


@pytest.mark.parametrize("file", ["config.json", "model.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("content", [None, "[]"])
def test_a_damaged_hugging_face_checkpoint_is_refused(tmp_path, file, content):
    path = checkpoint(tmp_path) / file
    path.unlink() if content is None else path.write_text(content)
    with pytest.raises(package.IsdgError):
        package.load(tmp_path)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_an_older_checkpoint_loads_and_nothing_in_it_runs(tmp_path):
    expected, marker = plain_answer(checkpoint(tmp_path)), tmp_path / "ran"
    weights = {name: x.clone() for name, x in AutoQA.from_pretrained(tmp_path).state_dict().items()}
    for file in ("model.safetensors", "tokenizer.json"):
        (tmp_path / file).unlink()
    vocabulary = letter_tokenizer().get_vocab()
    (tmp_path / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)))
    torch.save(weights, tmp_path / "pytorch_model.bin")
    (tmp_path / "own.py").write_text(f"open({str(marker)!r}, 'w')")
    code = {"AutoModelForQuestionAnswering": "own.Model", "AutoConfig": "own.Config"}
    edit(tmp_path / "config.json", auto_map=code, attn_implementation="someone/kernel")
    assert answer(tmp_path) == expected

    torch.save(weights | {"more": Touch(marker)}, tmp_path / "pytorch_model.bin")
    with pytest.raises(package.IsdgError, match="never runs"):
        package.load(tmp_path)
    assert not marker.exists()


def test_names_on_the_hub_are_found_in_its_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    theirs, ours = checkpoint(tmp_path / "theirs"), FIXTURES / "documentqa-v2" / "export"
    for name, folder in (("theirs", theirs), ("ours", ours)):
        repository = tmp_path / f"models--team--{name}"
        shutil.copytree(folder, repository / "snapshots" / ("0" * 40))
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text("0" * 40)
        by_name, by_folder = (package.load(one) for one in (f"team/{name}", folder))
        assert by_name("a", "b 12 c", lang="en") == by_folder("a", "b 12 c", lang="en")
    with pytest.raises(package.IsdgError, match="Hub did not give it"):
        package.load("team/other")
    for name in (Path("team/ours"), "./team/ours", "team/best.ckpt"):
        with pytest.raises(package.IsdgError, match="no such file or folder"):
            package.load(name)


@pytest.mark.parametrize("run", ["run-v1", "run-v3/checkpoints/best.ckpt"])
def test_a_run_answers_as_its_export_and_neither_draws_random_weights(run):
    before = torch.get_rng_state()
    readers = [package.load(FIXTURES / name, parser="flat") for name in (run, f"export{run[3:6]}")]
    assert torch.get_rng_state().equal(before)
    first, second = (reader("How many?", "ab 12 cde.", lang="en") for reader in readers)
    assert first == second


def exported(folder, model, tokenizer, **settings):
    module = built(
        save_backbone(folder / "backbone", model, tokenizer), **{"syntax": "none"} | settings
    )
    write_export(read_model(saved(module, folder / "model.ckpt")), folder / "export")
    loaded = used_weights(read_model(folder / "export"))
    torch.testing.assert_close(loaded, module.network.state_dict(), atol=0, rtol=0)
    return folder / "export"


def test_an_export_without_added_layers_loads_in_transformers(tmp_path):
    folder = exported(tmp_path, tiny_bert(initializer_range=0.5), letter_tokenizer())
    assert answer(folder) == plain_answer(folder)


def test_an_export_of_a_modernbert_encoder_loads_in_transformers(tmp_path):
    folder = exported(tmp_path, tiny("modernbert"), tokenizer_for("modernbert"))
    assert answer(folder) == plain_answer(folder)


@pytest.mark.parametrize(
    "added", [{"syntax": "isdg"}, {"syntax": "early"}, {"encoder": {"entities": True}}]
)
def test_an_export_with_added_layers_does_not_load_in_transformers(tmp_path, added):
    folder = exported(tmp_path, tiny_bert(), letter_tokenizer(), **added)
    for kind in (AutoQA, transformers.AutoModel, transformers.BertForQuestionAnswering):
        with pytest.raises(OSError, match="no file named"):
            kind.from_pretrained(folder)


def test_trained_positions_are_not_computed_anew(tmp_path):
    folder = checkpoint(tmp_path / "theirs", "distilbert")
    edit(folder / "config.json", sinusoidal_pos_embds=True)
    stored = load_file(folder / "model.safetensors")
    write_export(read_model(folder), tmp_path / "ours")
    weights = used_weights(read_model(tmp_path / "ours"))
    positions = weights["backbone.embeddings.position_embeddings.weight"]
    assert positions.equal(stored["distilbert.embeddings.position_embeddings.weight"])


def test_tied_weights_are_exported_once_and_t5_is_not_offered_to_transformers(tmp_path):
    folder = exported(tmp_path, tiny_mt5(), t5_style_tokenizer())
    assert [file.name for file in folder.glob("*.safetensors")] == ["isdg.safetensors"]


def test_a_users_tokeniser_is_followed_and_left_as_it_was():
    tokenizer = letter_tokenizer()
    tokenizer.add_tokens(["zebra", "apple"])
    backend = tokenizer.backend_tokenizer
    backend.enable_truncation(2)
    before = backend.to_str()
    [cut] = Subtokenizer(tokenizer).native(["apple [SEP] zebra"], [None])
    assert cut.ids[[0, -1]].tolist() == tokenizer.convert_tokens_to_ids(["apple", "zebra"])
    assert tokenizer.sep_token_id not in cut.ids
    assert (backend.to_str(), backend.encode_special_tokens) == (before, False)


def test_a_tokeniser_keeps_the_normaliser_that_it_was_published_with(tmp_path):
    rules = sentencepiece.SentencePieceNormalizer(rule_name="nmt_nfkc").serialized_model_proto()
    charsmap = ModelProto.FromString(rules).normalizer_spec.precompiled_charsmap
    pieces = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", "▁a", ",", "b"]
    tokenizer = transformers.DebertaV2Tokenizer([(piece, -1.0) for piece in pieces])
    tokenizer.backend_tokenizer.normalizer = normalizers.Precompiled(charsmap)
    found = Backbone.find(str(save_backbone(tmp_path, transformers.DebertaV2Config(), tokenizer)))
    for backbone in (
        found,
        Backbone.from_files("stored", found.config_files | found.tokenizer_files),
    ):
        assert backbone.tokenizer.tokenize("a，b") == ["▁a", ",", "b"]


def test_a_hugging_face_checkpoint_is_scored_and_continued_by_its_name(project):
    folder = checkpoint(project.folder / "theirs")
    settings = json.loads(project.config.read_text())
    del settings["model"]["backbone"], settings["data"]["parser"]
    project.config.write_text(json.dumps(settings))
    ids, questions, contexts, _ = zip(*number_rows(16), strict=True)
    answers = package.load(folder)(questions, contexts)
    expected = {name: best.text for name, [best] in zip(ids, answers, strict=True)}
    for command in ("predict", "validate", "test"):
        run = project.run(command, f"--ckpt_path={folder}")
        assert predictions(run) == expected
    assert (config(run)["ckpt_path"], results(run)["checkpoint"][-7:]) == (str(folder), "/theirs")

    assert "use --init_from" in project.refusal("fit", f"--ckpt_path={folder}")
    still = ["--model.optimizer.lr=0", "--trainer.limit_train_batches=1"]
    assert predictions(project.run("fit", f"--init_from={folder}", *still)) == expected
    assert (
        answer(project.export()) == plain_answer(project.folder / "model") == plain_answer(folder)
    )

    names = [folder, project.folder / "model", "--out", project.folder / "transfer", "--json"]
    matrix = json.loads(project.isdg("transfer", "-c", project.config, *names)[1])
    assert matrix == {"theirs": results(run)["sets"], "model": results(run)["sets"]}
    test = project.run("test", f"--ckpt_path={names[1]}")
    assert results(test)["training"]["steps"] == 1  # by which `compare` knows its fit


def test_an_export_with_added_layers_is_scored_as_its_run_was(project):
    test = project.run("test", f"--ckpt_path={FIXTURES / 'export-v1'}")
    assert predictions(test) == predictions(FIXTURES / "run-v1")


def test_a_documentqa_export_brings_its_vectors_to_the_runs_that_follow(project):
    stored = FIXTURES / "documentqa-v2"
    options = [one for one in open_domain(project) if not one.startswith("--data.vectors")]
    still = ["--model.optimizer.lr=0", "--trainer.limit_train_batches=1"]
    fit = project.run("fit", *options, *still, f"--init_from={stored / 'export'}")
    assert predictions(fit, "docs") == predictions(stored / "run", "docs")
    asked = ("How many?", "ab 12 cde.")
    assert package.load(fit)(*asked, lang="en") == package.load(stored / "export")(
        *asked, lang="en"
    )


def test_an_empty_name_is_not_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text("{}")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(package.IsdgError, match="the name is empty"):
        package.load("")
