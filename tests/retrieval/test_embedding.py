"""Loading an embedding model: its prompts, its weights and its precision."""

import json

import pytest
import torch
from safetensors.torch import load_file, save_file

from isdg.core.errors import IsdgError
from isdg.core.schema import Document, Example, Gold
from isdg.corpora import read_corpus
from isdg.corpora.writing import write_squad
from isdg.retrieval import embedding, stored
from isdg.retrieval.embedding import Embedder
from isdg.retrieval.hybrid import HybridIndex
from tests.retrieval.test_hybrid import MODEL
from tests.support.builders import letter_tokenizer, save_backbone, tiny_bert
from tests.support.project import sets
from tests.support.toy_embedder import MEANINGS, save_embedder


def prompts_heard(embedder):
    """What the vectors of the question "moth", and of the same sentence, mean besides."""
    vectors = (embedder.questions(["moth"])[0], embedder.sentences(["moth"])[0])
    words = ([MEANINGS[axis].split()[0] for axis in one.nonzero()[0]] for one in vectors)
    return tuple(" ".join(word for word in own if word != "moth") for own in words)


@pytest.mark.parametrize(
    ("prompts", "default", "expected"),
    [
        (None, None, ("", "")),
        ({"query": "pump ", "document": "valve "}, None, ("pump", "valve")),
        ({"query": "pump ", "passage": "valve "}, None, ("pump", "valve")),
        ({"corpus": "valve ", "clustering": "fly "}, None, ("", "valve")),
        ({"retrieval": "fly "}, "retrieval", ("fly", "fly")),
        ({"retrieval": "fly ", "query": "pump "}, "retrieval", ("pump", "fly")),
    ],
)
def test_a_models_own_prompts_are_used(tmp_path, prompts, default, expected):
    assert prompts_heard(Embedder(save_embedder(tmp_path / "model", prompts, default))) == expected


def test_given_prompts_win_and_have_vectors_of_their_own(tmp_path):
    plain = save_embedder(tmp_path / "model")
    assert prompts_heard(Embedder(plain, store_questions=True)) == ("", "")
    model = save_embedder(plain, {"query": "pump ", "passage": "valve "})
    for given, expected in [
        ({}, ("pump", "valve")),
        ({"query_prompt": "fly "}, ("fly", "valve")),
        ({"query_prompt": "", "document_prompt": "sleep "}, ("", "sleep")),
        ({"document_prompt": ""}, ("pump", "")),
    ]:
        assert prompts_heard(Embedder(model, store_questions=True, **given)) == expected


def test_a_stored_index_serves_only_its_own_prompt(toy_embedder, monkeypatch):
    monkeypatch.setattr(stored, "MIN_CHARACTERS", 0)
    for prompt, found in ((None, []), ("otter ", [0]), (None, [])):
        embedder = Embedder(toy_embedder, document_prompt=prompt)
        assert HybridIndex([Document("", "A moth.")], embedder).search(["Otters?"]) == [found]


@pytest.mark.parametrize("command", ["retrieve", "rank", "answer", "test"])
def test_every_command_takes_prompts(project, toy_embedder, command):
    """Only the prompt ties the question to the second paragraph."""
    text, folder = "Die Pumpe steht.\n\nMotten 12 fliegen.", project.folder
    example = Example("q", "Was?", (text,), (Gold("Motten", text.index("Motten")),))
    write_squad([example], file := folder / "q.json")
    given = ["--embedding-model", toy_embedder, "--query-prompt=moth: ", "--document-prompt="]
    if command == "retrieve":
        project.isdg(command, file, folder / "out", *given)
        assert read_corpus(folder / "out").examples[0].contexts == (text,)
    elif command == "rank":
        out = project.isdg(command, file, "--ranker=embedding", "--words=4", "--json", *given)[1]
        assert next(iter(json.loads(out)["recall"]["embedding"].values())) == 100
    elif command == "answer":
        asked = ["--question=Was?", "--documents", file, "--parser=flat", "--json"]
        assert json.loads(project.isdg(command, MODEL, *asked, *given)[1])[0]["document"]
    else:
        data = {"test": sets(q=file), "ranker": "embedding", "embedding_model": toy_embedder}
        data |= {"query_prompt": "moth: ", "test_paragraphs": 1, "paragraph_words": 4}
        run = project.run(command, *(f"--data.{key}={value}" for key, value in data.items()))
        assert json.loads((run / "answers/q.jsonl").read_text())["context"].startswith("Motten")


def test_a_folder_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(IsdgError, match=r"cannot load the embedding model .*`bm25`"):
        Embedder(tmp_path).questions(["moth"])


def without(folder, part):
    weights = load_file(folder / "model.safetensors")
    kept = {name: weight.clone() for name, weight in weights.items() if part not in name}
    assert len(kept) < len(weights)
    save_file(kept, folder / "model.safetensors", {"format": "pt"})
    return Embedder(folder)


def test_missing_weights_are_refused_unless_they_are_unused(tmp_path):
    folder = save_backbone(tmp_path / "model", tiny_bert(), letter_tokenizer())
    assert without(folder, "pooler").questions(["moth"]).any()
    with pytest.raises(
        IsdgError, match=r"lack 2 of its weights, such as .*0\.attention\.self\.key"
    ):
        without(folder, "0.attention.self.key").questions(["moth"])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_model_in_half_precision_runs_in_float32_on_a_cpu(tmp_path, dtype):
    folder = save_backbone(tmp_path / "model", tiny_bert().to(dtype), letter_tokenizer())
    model = embedding._load(str(folder), "cpu")
    assert {weight.dtype for weight in model.parameters()} == {torch.float32}
