"""Rows in memory give what the same rows give in a file."""

import json
import pickle

import datasets
import numpy as np
import pandas as pd
import pytest
import torch
from pytorch_lightning import Trainer, seed_everything
from pytorch_lightning.callbacks import ModelCheckpoint

from isdg import IsdgError, QADataModule, QAModule
from isdg.datamodules.data_files import DataFile, named_files
from isdg.datamodules.file_patterns import expanded
from isdg.datamodules.selection import Selection
from isdg.datamodules.sets import OpenFile, QuestionSet
from tests.support.builders import number_rows


def row(id_, question, context, *texts, **others):
    answers = {"text": list(texts), "answer_start": [context.find(text) for text in texts]}
    return {"id": id_, "question": question, "context": context, "answers": answers, **others}


ROWS = [
    row(7, "Wo?", "In Ulm, um Ulm", "Ulm", "In Ulm", lang="German"),
    row(8, "Who?", "Nobody knows", lang="en"),
    row(9, None, "It has no question", "It", lang="en"),
    row(10, "When?", "In 1998", "1998", lang=None),
    row(11, "Where?", "In Lima", "Quito", lang="en"),
]
FORMS = {
    "list": list,
    "frame": pd.DataFrame,
    "frame of arrays": lambda rows: datasets.Dataset.from_list(rows).to_pandas(),
    "flat nullable frame": lambda rows: pd.json_normalize(rows).convert_dtypes().set_index("id"),
    "dataset": datasets.Dataset.from_list,
    "tensors": lambda rows: datasets.Dataset.from_list(rows).with_format("torch"),
    "stream": lambda rows: datasets.Dataset.from_list(rows).to_iterable_dataset(),
}


def write(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def opened(given):
    [file] = expanded(named_files(given, "train")).values()
    return OpenFile(file, labelled=True)


@pytest.mark.parametrize("form", FORMS)
def test_the_same_questions_and_notes_as_from_a_file(form, tmp_path, caplog):
    file, memory = opened(write(tmp_path / "a.jsonl", ROWS)), opened(FORMS[form](ROWS))
    assert list(memory) == list(file)
    assert [(one.id, one.unanswerable) for one in memory][:2] == [("7", False), ("8", True)]
    for notes in ("repairs", "unplaced", "left_out"):
        assert getattr(memory.corpus, notes) == getattr(file.corpus, notes)
    assert 'data.train: left out 1 of 5 questions ("9")' in caplog.text


def test_every_way_to_name_sets_and_give_options():
    frame, own = pd.DataFrame(ROWS), [{"q": "Wo?", "path": "In Ulm", "answer": np.str_("Ulm")}]
    splits = datasets.DatasetDict(de=FORMS["dataset"](ROWS), en=FORMS["dataset"](ROWS))
    assert list(named_files(splits, "test")) == ["de", "en"]
    assert list(named_files([frame, "a.csv", ROWS], "val")) == ["val", "a", "val-2"]
    assert list(named_files([ROWS[0] | {"path": "a.pdf"}], "val")) == ["val"]
    assert [one.id for one in opened({"x": {"rows": frame, "lang": "de"}})] == ["7"]
    [one] = opened({"rows": own, "columns": {"question": "q", "context": "path"}})
    assert (one.id, one.answers[0].start) == ("row-1", 3)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            {"x": [{"Frage": "Wo?", "context": "a"}]},
            'data.train.x: it has no `question` .* "Frage"',
        ),
        (pd.DataFrame(columns=["question", "context"]), "data.train: it holds no questions"),
        (pd.DataFrame([["?", "a", "b"]], columns=["question", "text", "text"]), "two columns"),
        ([{"question": "Wo?", "context": "a"}], "no question has an answer"),
        ({"rows": ROWS, "language": "de"}, 'no option "language"'),
        ({"x": {"rows": "a.csv"}}, "`rows` takes a Dataset"),
        ({"x": {"path": pd.DataFrame(ROWS)}}, "`path` names a file"),
        (DataFile(pd.DataFrame(ROWS)), "`path` names a file"),
    ],
)
def test_faulty_rows_are_explained(given, message):
    with pytest.raises(IsdgError, match=message):
        list(opened(given))


def test_selected_paragraphs_are_cached_by_content(cache):
    def answers(rows):
        selection = Selection(distant=True)
        found = QuestionSet.read("x", opened(rows), labelled=True, selection=selection)
        return [gold.text for gold in found.examples[0].occurrences]

    rows = [row(1, "Wo?", "Ulm, Bonn", "Ulm")]
    assert answers(rows) == answers(pd.DataFrame(rows)) == ["Ulm"]
    assert len(list(cache.glob("paragraphs/*.jsonl"))) == 1
    assert answers([row(1, "Wo?", "Ulm, Bonn", "Bonn")]) == ["Bonn"]


def test_a_fit_equals_one_on_a_file_resumes_and_stores_no_rows(backbone, tmp_path, cache):
    rows = [row(id_, q, f"{text} Secret.", answer) for id_, q, text, answer in number_rows(8)]

    def fit(train, **resuming):
        seed_everything(0)
        data = QADataModule(train=train, lang="en", parser="flat", holdout=0.25, batch_size=3)
        quiet = {"enable_progress_bar": False, "enable_model_summary": False}
        trainer = Trainer(accelerator="cpu", default_root_dir=tmp_path, callbacks=every(), **quiet)
        trainer.fit(model := QAModule(str(backbone)), pickle.loads(pickle.dumps(data)), **resuming)
        return model.state_dict()

    def every():
        return ModelCheckpoint(filename="{epoch}", save_top_k=-1)

    on_file = fit(write(tmp_path / "a.jsonl", rows))
    features = set(cache.glob("features/*"))
    torch.testing.assert_close(fit(FORMS["dataset"](rows)), on_file, atol=0, rtol=0)
    assert set(cache.glob("features/*")) == features
    stored = [path for path in tmp_path.glob("lightning_logs/version_1/**/*") if path.is_file()]
    assert stored
    assert not any(b"Secret" in path.read_bytes() for path in stored)
    first = next(path for path in stored if path.name == "epoch=0.ckpt")
    torch.testing.assert_close(fit(pd.DataFrame(rows), ckpt_path=first), on_file, atol=0, rtol=0)
    with pytest.raises(IsdgError, match="other training questions"):
        fit([one | {"question": "How much?"} for one in rows], ckpt_path=first)


def test_a_config_names_files_and_holds_no_rows(project):
    assert "data.test names no file" in project.refusal("test", f"--data.test={json.dumps(ROWS)}")
    assert project.newest() is None
