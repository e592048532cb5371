"""The one DataModule."""

import gc
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader

from isdg.core.errors import IsdgError
from isdg.core.yaml_text import parse_yaml
from isdg.datamodules.batching import EvaluationBatches
from isdg.datamodules.class_paths import instance_of
from isdg.datamodules.data_files import DataRows, SplitFiles, named_files
from isdg.datamodules.loading import Item, WeightedWindows, Windows, make_loader
from isdg.datamodules.model_inputs import ModelInputs
from isdg.datamodules.preparing import PreparedSet, Preparer, describe
from isdg.datamodules.selection import Selection
from isdg.datamodules.splits import Splits
from isdg.datamodules.trainer_internals import next_batch
from isdg.datamodules.training_set import Schedule, TrainingSet, check_resumable
from isdg.features.annotators import AnnotatorConfig, vector_files
from isdg.models.settings import DataDefaults
from isdg.parsing import Parser
from isdg.parsing.choosing import AUTO
from isdg.retrieval import RankerName
from isdg.retrieval.embedding import DEFAULT_MODEL

log = logging.getLogger(__name__)

SPLITS = {"fit": ("train", "val"), "validate": ("val",), "test": ("test",), "predict": ("predict",)}


class QADataModule(LightningDataModule):
    """Reads, parses and featurises named sets of questions for the model that it is run with.

    Args:
        train: A file to train on, a list of files, or files by name. Their questions are pooled.
            In Python, a Dataset, a DataFrame or a list of dicts may stand for any file.
        val: Files to choose the best checkpoint on.
        test: Files to score.
        predict: Files to answer. They need no labels.
        holdout: The share of the training passages to validate on instead.
        parser: `universal`, `stanza`, `stanza:PACKAGE`, `spacy`, `spacy:PIPELINE`, `conllu:PATH`,
            `flat` or a `Parser`. By default the one that the model was trained with, else `auto`:
            Stanza where it has a parser for a named language, and otherwise `universal`.
        batch_size: Windows per process in a training step; under shared normalisation, questions.
        eval_batch_size: Windows per process in evaluation.
        num_workers: Processes that build batches.
        parse_workers: Processes that parse.
        ranker: Read only the paragraphs that it puts first. Files in XQA's format by default get
            `linear` where question and documents are known to share a language, else `hybrid`;
            other files are read whole.
        train_paragraphs: How many of them to keep of a training question.
        test_paragraphs: How many of any other.
        paragraph_words: Paragraphs are merged and split to this length. By default as the model
            was trained, else 400.
        sampled_paragraphs: Under shared normalisation, those of a question that an epoch reads.
        distant_supervision: Every occurrence of an answer is gold; for XQA's format, always.
        hide_question: Replace each word of the question by the unknown token. `testing` covers
            validation and prediction too.
        tagger: Of entities: `spacy`, `spacy:PIPELINE`, `stanza` or `stanza:PACKAGE`. By default
            as the model was trained, else `spacy`.
        vectors: DocumentQA's word vectors: a file by language, or one file for all.
        vocabulary: Use only this many first words of each of those files.
        lang: The language of questions whose file, name and set give none.
        embedding_model: For the rankers `embedding` and `hybrid`: a sentence-transformers model.
        query_prompt: Goes before each question that it embeds; by default its own prompt.
        document_prompt: The same for each sentence of a paragraph.
    """

    def __init__(
        self,
        train: SplitFiles = None,
        val: SplitFiles = None,
        test: SplitFiles = None,
        predict: SplitFiles = None,
        holdout: float = 0.0,
        parser: str | Parser | None = None,
        batch_size: int = 16,
        eval_batch_size: int = 16,
        num_workers: int = 0,
        parse_workers: int = 1,
        ranker: RankerName | None = None,
        train_paragraphs: int = 16,
        test_paragraphs: int = 5,
        paragraph_words: int | None = None,
        sampled_paragraphs: int = 2,
        distant_supervision: bool = False,
        hide_question: Literal["never", "training", "testing", "both"] = "never",
        tagger: str | None = None,
        vectors: dict[str, str] | str | None = None,
        vocabulary: int | None = None,
        lang: str | None = None,
        embedding_model: str = DEFAULT_MODEL,
        query_prompt: str | None = None,
        document_prompt: str | None = None,
    ) -> None:
        super().__init__()
        if min(batch_size, eval_batch_size, parse_workers) < 1 or num_workers < 0:
            raise IsdgError(
                "data.batch_size, eval_batch_size and parse_workers must be at least 1, "
                "and data.num_workers at least 0."
            )
        sizes = (train_paragraphs, test_paragraphs, paragraph_words, sampled_paragraphs, vocabulary)
        if any(size is not None and size < 1 for size in sizes):
            raise IsdgError(
                "data.train_paragraphs, test_paragraphs, paragraph_words, sampled_paragraphs and "
                "vocabulary must be at least 1."
            )
        if not 0 <= (holdout := float(holdout)) < 1:  # PyYAML reads 5e-2 as text
            raise IsdgError("data.holdout is a share: at least 0 and below 1, such as 0.05.")
        if hide_question not in ("never", "training", "testing", "both"):
            raise IsdgError("data.hide_question must be never, training, testing or both.")
        given = {"train": train, "val": val, "test": test, "predict": predict}
        self.files = {split: named_files(files, split) for split, files in given.items()}
        self.holdout, self.lang, self.hide_question = holdout, lang, hide_question
        if isinstance(parser, str) and parser.startswith("{"):  # a flag whose class was not found
            parser = parse_yaml(parser)
        named = isinstance(parser, str | None)
        self.parser = parser if named else instance_of(Parser, parser, "data.parser")
        self.tagger, self.vectors, self.vocabulary = tagger, vector_files(vectors), vocabulary
        self.batch_size, self.eval_batch_size = batch_size, eval_batch_size
        self.num_workers, self.parse_workers = num_workers, parse_workers
        self.selection = Selection(
            ranker,
            test_paragraphs,
            distant=distant_supervision,
            embedding_model=embedding_model,
            query_prompt=query_prompt,
            document_prompt=document_prompt,
        )
        self.train_paragraphs = train_paragraphs
        self.paragraph_words, self.sampled_paragraphs = paragraph_words, sampled_paragraphs
        self._connected: ModelInputs | None = None
        self._sets: dict[str, list[PreparedSet]] = {}
        self._training: TrainingSet | None = None
        self._resumed: Mapping[str, Any] | None = None

    def connect(self, model: ModelInputs) -> None:
        """A `QAModule` calls this when a Trainer brings the two together."""
        if model != self._connected:
            self._sets, self._training = {}, None
        self._connected = model

    def splits(self, names: Sequence[str]) -> Splits:
        """The reader of these splits. What was not given is as the model was trained."""
        featurizer, stored, unused = self._model.featurizer, self._model.defaults, DataDefaults()
        parser = self.parser or ("train" in names and self._training_parser())
        if not parser:  # a stored name is checked before it is used, and only then
            files = (file for name in names for file in self.files[name].values())
            needed = featurizer.needs_parses and not all(file.parser for file in files)
            parser = stored.default_parser() if needed else unused.parser
        tagger = self.tagger or (stored if featurizer.needs_entities else unused).default_tagger()
        words = self.paragraph_words or stored.paragraph_words
        whole = self._model.decoder.whole_words
        return Splits(
            files=self.files,
            holdout=self.holdout,
            selection=replace(self.selection, words=words),
            train_paragraphs=self.train_paragraphs,
            annotators=AnnotatorConfig(
                parser, tagger, self.vectors, self.vocabulary, whole_question=whole
            ),
            hide_question=self.hide_question,
            lang=self.lang,
        )

    def prepare(self, stage: str) -> None:
        """Read, parse and featurise what `fit`, `validate`, `test` or `predict` needs, once."""
        names = SPLITS[stage]
        if stage != "fit":
            self._model.check_trained()
        if not (self.files[names[0]] or (stage == "validate" and self.holdout)):
            raise IsdgError(
                f"no {names[0]} data. Name a file in the config, or as --data.{names[0]} FILE."
            )
        if names[0] not in self._sets:
            self._prepare(names)
        if stage == "fit" and self._resumed and self._training is not None:
            check_resumable(self._resumed, self._training.state(self._schedule))

    def setup(self, stage: str) -> None:
        """Each process builds its own rows in memory, and all must have built the same."""
        if self.trainer is None or self.trainer.world_size == 1:
            return
        strategy = self.trainer.strategy
        for split in ("train", "val") if stage == "validate" and self.holdout else SPLITS[stage]:
            for rows in (one for one in self.files[split].values() if isinstance(one, DataRows)):
                own = rows.digest()
                if not strategy.reduce_boolean_decision(own == strategy.broadcast(own)):
                    raise IsdgError(
                        f"{rows.path}: the processes were given different rows. Give each all of "
                        "them, in the same order; seed any shuffle or split."
                    )

    def train_dataloader(self) -> DataLoader[Item]:
        self.prepare("fit")
        assert self._training is not None
        batches = self._training.batches(self._schedule, rank=self._rank)
        if self._resumed:
            batches.resume(self._resumed["epoch"], self._resumed["batch"])
        return self._loader(self._training, batches)

    def val_dataloader(self) -> list[DataLoader[Item]]:
        fitting = self.trainer and self.trainer.state.fn == "fit"
        return self._evaluation_loaders("fit" if fitting else "validate")

    def test_dataloader(self) -> list[DataLoader[Item]]:
        return self._evaluation_loaders("test")

    def predict_dataloader(self) -> list[DataLoader[Item]]:
        return self._evaluation_loaders("predict")

    def state_dict(self) -> dict[str, Any]:
        """Where training goes on from, and with what."""
        if self.trainer is None or self._training is None:
            return {}
        epoch, batch = next_batch(self.trainer)
        return {"epoch": epoch, "batch": batch, **self._training.state(self._schedule)}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        self._resumed = state_dict

    def teardown(self, stage: str) -> None:
        self._resumed = None

    def on_exception(self, exception: BaseException) -> None:
        self._resumed = None

    def _prepare(self, names: Sequence[str]) -> None:
        model, splits, reports = self._model, self.splits(names), self._rank == 0
        # Read every file before parsing any, so that a fault in the last is not hours away.
        wanted = {split: splits.read(split) for split in names}
        compared = ("val", "test") if "train" in names else names
        for line in splits.overlaps(compared) if reports else ():
            log.warning(line)
        preparer = Preparer(model.featurizer, workers=self.parse_workers, device=self._device)
        parser = splits.annotators.parser
        if parser == AUTO and "train" in wanted:
            parser = preparer.parser_of(wanted["train"])
            wanted = {
                split: [one.with_default_parser(parser) for one in sets]
                for split, sets in wanted.items()
            }
        prepared = {split: list(map(preparer.prepare, sets)) for split, sets in wanted.items()}
        for split, parts in prepared.items() if reports else ():
            for part in parts:
                log.info(describe(part, split, model.decoder, shared=model.shares_softmax))
        if "train" in prepared:
            defaults = DataDefaults.of(parser, splits.annotators.tagger, splits.selection.words)
            self._training = TrainingSet(
                prepared["train"], wanted["val"], model, defaults, self.sampled_paragraphs
            )
            prepared["train"] = []  # training needs the windows alone, so the text is let go
        self._sets |= prepared
        del preparer
        if torch.cuda.is_initialized():
            gc.collect()  # the parsers' models may be on a GPU, and training needs the room
            torch.cuda.empty_cache()

    def _training_parser(self) -> str | Parser | None:
        """The one that every training file names for itself, if it can parse other text too."""
        first, *others = [file.parser for file in self.files["train"].values()] or [None]
        alike = all(
            one == first if isinstance(one, str) else type(one) is type(first) for one in others
        )
        return first if alike and not str(first).startswith("conllu:") else None

    def _evaluation_loaders(self, stage: str) -> list[DataLoader[Item]]:
        self.prepare(stage)
        loaders = []
        for part in self._sets[SPLITS[stage][-1]]:
            share = WeightedWindows(part.store, np.arange(len(part.store)))
            collator = self._model.architecture.collator(part.vectors)
            batches = EvaluationBatches(
                part, self.eval_batch_size, rank=self._rank, processes=self._schedule.processes
            )
            loaders.append(self._loader(Windows([share], collator, by_question=False), batches))
        return loaders

    def _loader(self, windows: Windows, batches: Iterable[list[int]]) -> DataLoader[Item]:
        pinned = self._device not in (None, "cpu")
        return make_loader(windows, batches, workers=self.num_workers, pin_memory=pinned)

    @property
    def _model(self) -> ModelInputs:
        if self._connected is None:
            raise IsdgError("this DataModule has no model yet. Pass both to a Trainer's method.")
        return self._connected

    @property
    def _rank(self) -> int:
        return self.trainer.global_rank if self.trainer else 0

    @property
    def _device(self) -> str | None:
        if self.trainer is None:
            return None
        device = self.trainer.strategy.root_device
        return str(device) if device.type == "cuda" else "cpu"

    @property
    def _schedule(self) -> Schedule:
        """With the seed of `seed_everything`, else that of the run that is resumed."""
        seed = os.environ.get("PL_GLOBAL_SEED", self._resumed["seed"] if self._resumed else 0)
        if (trainer := self.trainer) is None:
            return Schedule(int(seed), self.batch_size)
        shares = trainer.world_size, trainer.accumulate_grad_batches
        return Schedule(int(seed), self.batch_size, *shares)
