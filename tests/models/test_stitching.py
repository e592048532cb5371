"""Stitching a reader on to another encoder, and the result as an ordinary model."""

import json
import random
import shutil
import string
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import pytest
import torch

import isdg as package
from isdg.core.int8 import int8_runs_on
from isdg.core.schema import Example, Gold
from isdg.corpora.unanswerable import unanswerable_copies
from isdg.models.finding import find_model
from isdg.models.linear_map import pair_subtokens
from isdg.models.loading import read_model
from tests.models.test_any_model import checkpoint as published
from tests.models.test_any_model import scoring, tokenizer_for
from tests.support.builders import letter_tokenizer, save_backbone, tiny_bert
from tests.support.hub import from_hub
from tests.support.models import built, saved
from tests.support.printing import write_pdf
from tests.support.project import checkpoint, predictions, results

REVISION = "0" * 40


def words(count, rng, letters=string.ascii_lowercase):
    return " ".join(rng.choices(letters, k=count))


def write_questions(path, count=60, letters=string.ascii_lowercase):
    rng = random.Random(0)
    rows = [{"question": words(3, rng), "context": words(12, rng, letters)} for _ in range(count)]
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def save_parts(folder):
    """A reader, a wider encoder of another family, and questions without answers."""
    reader = published(folder / "reader", "distilbert", num_hidden_layers=3)
    encoder = published(folder / "encoder", "xlm-roberta", num_hidden_layers=3, hidden_size=32)
    return reader, encoder, write_questions(folder / "questions.jsonl")


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    return save_parts(tmp_path_factory.mktemp("parts"))


@pytest.fixture(scope="module")
def stitched(parts, tmp_path_factory):
    reader, encoder, data = parts
    package.stitch(reader, out := tmp_path_factory.mktemp("stitched"), data, encoder=encoder)
    return out


def test_subtokens_pair_by_their_characters_and_special_ones_in_order():
    ours = tokenizer_for("xlm-roberta")("a b", "c d e")
    theirs = letter_tokenizer()("a b", "c d e", truncation=True, max_length=7)
    assert pair_subtokens(ours.encodings[0], theirs.encodings[0]).tolist() == [
        *(0, 1, 2, 3, 3),
        *(4, 5, -1, 6),
    ]


def test_a_reader_keeps_its_answers_and_still_abstains(isdg, tmp_path):
    """The reader answers `x`, and abstains where there is none."""
    reader = scoring(tmp_path / "reader", 0, layers=1, x=2)
    wide = tiny_bert(width=64, num_hidden_layers=2)
    wide.embeddings.position_embeddings.weight.data.zero_()
    encoder = save_backbone(tmp_path / "encoder", wide, letter_tokenizer())
    data = write_questions(tmp_path / "questions.jsonl", 100, "abcdefghijklmx")
    status, out, err = isdg(
        "stitch", reader, tmp_path / "out", "--data", data, "--encoder", encoder
    )
    assert status == 0, err
    assert "On 20 held-out English questions" in out and "100% of the time" in out
    answers = package.load(tmp_path / "out")(["a b c"] * 2, ["d e f g x h i j", "d e f g h i j k"])
    assert [best.text for [best] in answers] == ["x", ""]


def test_an_answer_depends_on_neither_its_batch_nor_its_thread(stitched):
    rng = random.Random(1)
    contexts = [words(size, rng) for size in (3, 40, 9, 25)]
    for int8 in {False, int8_runs_on(torch.device("cpu"))}:
        reader = package.load(stitched, int8=int8, no_answer_threshold=1)
        together = reader(["a b"] * 4, contexts)
        with ThreadPoolExecutor(2) as threads:
            alone = list(threads.map(reader, ["a b"] * 4, contexts))
        for [one], [other] in zip(together, alone, strict=True):
            assert (one.text, one.score) == (other.text, pytest.approx(other.score, abs=1e-4))


@pytest.mark.parametrize("syntax", ["both", "none"])
def test_it_trains_on_with_lora_and_exports(project, stitched, syntax):
    start = [f"--model.backbone={stitched}", f"--model.syntax={syntax}", "--model.lora.rank=2"]
    frozen = ["--model.optimizer.freeze_layers=2", "--model.cache_frozen_layers=true"]
    fit = project.run("fit", *start, *frozen, "--attention_batches=1")
    assert all("upper" in key for key in checkpoint(fit)["state_dict"] if "backbone" in key)
    assert results(fit)["syntax"] == syntax
    assert predictions(project.run("test", f"--ckpt_path={project.export()}")) == predictions(fit)
    assert "as one block" in project.refusal("fit", *start, "--model.optimizer.freeze_layers=1")


def test_a_fine_tuned_reader_keeps_its_syntax(parts, tmp_path):
    reader, encoder, data = parts
    own = built(reader, syntax="both")
    own.data_defaults = own.model_inputs().defaults.of("flat", "spacy", 400)
    package.stitch(saved(own, tmp_path / "own.ckpt"), tmp_path / "out", data, encoder=encoder)
    (tmp_path / "own.ckpt").unlink()
    stored = read_model(tmp_path / "out")
    assert (stored.settings["syntax"], stored.settings["encoder"]["early_layer"]) == ("both", 2)
    assert package.load(tmp_path / "out", no_answer_threshold=1)("a", "b c")[0].text in "b c"


def test_halves_on_the_hub_are_left_there_at_their_revisions(
    parts, stitched, tmp_path, monkeypatch
):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    for name, folder in zip(("reader", "encoder"), parts, strict=False):
        repository = tmp_path / f"models--team--{name}"
        shutil.copytree(folder, repository / "snapshots" / REVISION)
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text(REVISION)
    package.stitch("team/reader", out := tmp_path / "out", parts[2], encoder="team/encoder")
    assert set(read_model(out).own_weights) == {"backbone.map.weight", "backbone.map.bias"}
    (repository / "refs" / "main").write_text("1" * 40)
    assert package.load(out)("a", "b c d") == package.load(stitched)("a", "b c d")
    (repository / "snapshots" / REVISION / "model.safetensors").unlink()
    with pytest.raises(package.IsdgError, match=f"hf download team/encoder --revision {REVISION}"):
        package.load(out)


def test_what_cannot_be_stitched_is_refused(parts, stitched, backbone, tmp_path):
    reader, encoder, data = parts
    other = published(tmp_path / "other", "deberta-v2")
    few = write_questions(tmp_path / "few.jsonl", 5)
    for changes, message in (
        ({"reader": backbone}, "has no span head"),
        ({"reader": other}, "cannot be the reader"),
        ({"reader": stitched}, "cannot be the reader"),
        ({"encoder": other}, "cannot be the encoder"),
        ({"data": few}, "at least 10 passages"),
        ({"questions": 3}, "the map needs"),
        ({"reader_layers": 4}, "has 3 layers"),
        ({"out": stitched}, "already exists"),
    ):
        given = {"reader": reader, "out": tmp_path / "out", "data": data, "encoder": encoder}
        with pytest.raises(package.IsdgError, match=message):
            package.stitch(**given | changes)
    assert not (tmp_path / "out").exists()


def test_an_unanswerable_copy_gets_the_nearest_passage_without_its_answer():
    texts = ["Lima is dry.", "It never rains in LIMA.", "Quito is high."]
    examples = [
        Example(str(i), "Where?", (text,), (Gold(text[:4], 0),)) for i, text in enumerate(texts)
    ]
    copies = unanswerable_copies(examples, 3)
    assert [one.contexts[0] for one in copies] == [texts[2], texts[2], texts[1]]
    assert all(one.unanswerable and not one.answers for one in copies)
    assert len(unanswerable_copies(examples, 1)) == 1


@pytest.fixture(scope="module")
def built_in():
    for name in ("FacebookAI/xlm-roberta-base", "deepset/roberta-base-squad2"):
        from_hub(name)
    return package.load()


def test_the_built_in_reader_answers_across_languages_and_abstains(built_in):
    assert sum(file.stat().st_size for file in find_model("builtin").iterdir()) < 15e6
    texts = ["Sea otters sleep in kelp forests.", "Sea otters eat crabs and mussels."]
    [found], [missing] = built_in(["Wo schlafen Seeotter?"] * 2, texts)
    assert ("kelp forests" in found.text, missing.text) == (True, "")


def test_the_built_in_reader_gives_each_buyer_the_order_on_their_page(built_in, tmp_path):
    orders = {"Mira": "7310", "Olav": "7311", "Tariq": "7312"}
    pages = [[f"# Order {number}", f"Buyer: {name}"] for name, number in orders.items()]
    questions = [f"What is the order number of buyer {name}?" for name in orders]
    answers = built_in(questions, documents=write_pdf(tmp_path / "orders.pdf", pages))
    assert [best.text for [best] in answers] == list(orders.values())
