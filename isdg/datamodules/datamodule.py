"""`QADataModule`: the `data` section of a config, and the loaders that it gives a Trainer."""

import gc
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import torch
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader, Dataset

from isdg.core.errors import IsdgError
from isdg.core.yaml_text import parse_yaml
from isdg.datamodules.batching import EvaluationBatches, TrainingBatches
from isdg.datamodules.class_paths import instance_of
from isdg.datamodules.data_files import DataRows, SplitFiles, named_files
from isdg.datamodules.loading import EvaluationSet, Item, make_loader
from isdg.datamodules.model_inputs import UNTRAINED_HEAD, ModelInputs
from isdg.datamodules.preparing import PreparedSet, Preparer
from isdg.datamodules.selection import Selection
from isdg.datamodules.splits import Splits
from isdg.datamodules.trainer_internals import next_batch
from isdg.datamodules.training_set import TrainingSet, check_resumable
from isdg.features.annotators import AnnotatorConfig, vector_files
from isdg.models.settings import DataDefaults
from isdg.parsing import Parser
from isdg.retrieval import RankerName
from isdg.retrieval.embedding import DEFAULT_MODEL

log = logging.getLogger(__name__)

SPLITS = {"fit": ("train", "val"), "validate": ("val",), "test": ("test",), "predict": ("predict",)}


class QADataModule(LightningDataModule):
    """Reads, parses and featurises named sets of questions for the model that it is run with.

    Args:
        train: A file to train on, a list of files, or files by name. Their questions are pooled.
            In Python, a Dataset, a DataFrame or a list of dicts may stand for any file.
        val: The files whose score chooses the best checkpoint.
        test: The files that `test` scores.
        predict: The files that `predict` answers. They need no labels.
        holdout: The share of the training passages that is held out for validation, such as 0.05.
        parser: `universal`, `stanza`, `stanza:PACKAGE`, `spacy`, `spacy:PIPELINE`, `conllu:PATH`,
            `flat` or a `Parser`. The default is the parser that the model was trained with, or else
            `auto`, which takes Stanza if it has a parser for the language, and `universal` if not.
        batch_size: The windows that each process reads in a training step. Under shared
            normalisation it counts questions.
        eval_batch_size: The windows that each process reads at a time in evaluation.
        num_workers: The number of processes that build batches.
        parse_workers: The number of processes that parse.
        ranker: Rank each question's paragraphs with this, and read only the best. By default only
            files in XQA's format are ranked: by `linear` if question and documents are known to
            share a language, and otherwise by `hybrid`.
        train_paragraphs: How many ranked paragraphs a training question keeps.
        test_paragraphs: How many ranked paragraphs any other question keeps.
        paragraph_words: Paragraphs are merged and split to this many words. The default is the
            length that the model was trained with, or else 400.
        sampled_paragraphs: How many of a question's paragraphs an epoch reads, under shared
            normalisation.
        distant_supervision: Count every occurrence of an answer as gold, as XQA files always do.
        hide_question: When to replace each word of the question by the unknown token. `testing`
            covers validation and prediction too.
        tagger: The entity tagger: `spacy`, `spacy:PIPELINE`, `stanza` or `stanza:PACKAGE`. The
            default is the tagger that the model was trained with, or else `spacy`.
        vectors: DocumentQA's word vectors: a file for each language, or one file for all.
        vocabulary: Use only this many words from the start of each file of vectors.
        lang: The language of questions that get none from their file, its name or their set.
        embedding_model: The sentence-transformers model of the rankers `embedding` and `hybrid`.
        query_prompt: The text before each embedded question. The default is the embedding model's.
        document_prompt: The text before each embedded sentence, with the same default.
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
        """Take the model's tokeniser and settings. A `QAModule` calls this under a Trainer."""
        if model != self._connected:
            self._sets, self._training = {}, None
        self._connected = model

    def splits(self, names: Sequence[str]) -> Splits:
        """Make a reader for these splits. Settings that were not given come from the model."""
        featurizer, stored, unused = self._model.featurizer, self._model.defaults, DataDefaults()
        parser = self.parser or ("train" in names and self._training_parser())
        if not parser:  # `default_parser` may refuse a stored name, so call it only if needed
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
        """Read, parse and featurise the sets of `fit`, `validate`, `test` or `predict`, once."""
        names = SPLITS[stage]
        if stage != "fit" and not self._model.has_trained_head:
            raise IsdgError(UNTRAINED_HEAD)
        if not (self.files[names[0]] or (stage == "validate" and self.holdout)):
            raise IsdgError(
                f"no {names[0]} data. Name a file in the config, or as --data.{names[0]} FILE."
            )
        if names[0] not in self._sets:
            self._prepare(names)
        if stage == "fit" and self._resumed:
            check_resumable(self._resumed, self._fit_state())

    def setup(self, stage: str) -> None:
        """Refuse settings that the loaders cannot serve, and rows that differ among processes."""
        if stage == "fit" and getattr(self.trainer, "overfit_batches", False):
            raise IsdgError(
                "trainer.overfit_batches is not supported. To train on the same few questions in "
                "every epoch, give the training set a `sample`, as in {path: FILE, sample: 32}."
            )
        if self.trainer is None or self._processes == 1:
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
        batches = TrainingBatches(
            self._training.lengths,
            self.batch_size,
            seed=self._seed,
            rank=self._rank,
            processes=self._processes,
            plan=self._training.plan,
        )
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
        """Return the next batch's position, and what must stay the same for the fit to resume."""
        if self.trainer is None or self._training is None:
            return {}
        epoch, batch = next_batch(self.trainer)
        return {"epoch": epoch, "batch": batch, **self._fit_state()}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        self._resumed = state_dict

    def teardown(self, stage: str) -> None:
        self._resumed = None

    def on_exception(self, exception: BaseException) -> None:
        self._resumed = None

    def _fit_state(self) -> dict[str, Any]:
        assert self._training is not None
        accumulation = self.trainer.accumulate_grad_batches if self.trainer else 1
        layout = [*self._training.layout, self.batch_size, self._processes, accumulation]
        return {"seed": self._seed, "layout": layout, "digests": self._training.digests}

    def _prepare(self, names: Sequence[str]) -> None:
        model, splits, reports = self._model, self.splits(names), self._rank == 0
        preparer = Preparer(model.featurizer, workers=self.parse_workers, device=self._device)
        # Read every file before parsing any, so that a fault in the last is not hours away.
        wanted = splits.read_all(names, preparer)
        compared = ("val", "test") if "train" in names else names
        for line in splits.overlaps(compared) if reports else ():
            log.warning(line)
        prepared = {split: list(map(preparer.prepare, sets)) for split, sets in wanted.items()}
        for split, parts in prepared.items() if reports else ():
            for part in parts:
                log.info(part.describe(split, model))
        if "train" in prepared:
            used = splits.annotators
            defaults = DataDefaults.of(used.parser, used.tagger, splits.selection.words)
            self._training = TrainingSet(
                prepared["train"], wanted["val"], model, defaults, self.sampled_paragraphs
            )
            prepared["train"] = []  # training needs only the windows, so free the text
        self._sets |= prepared
        del preparer
        if torch.cuda.is_initialized():
            gc.collect()  # the parsers' models may be on a GPU, and training needs the room
            torch.cuda.empty_cache()

    def _training_parser(self) -> str | Parser | None:
        """Return the parser that all training files name, if it can parse other text too."""
        first, *others = [file.parser for file in self.files["train"].values()] or [None]
        alike = all(
            one == first if isinstance(one, str) else type(one) is type(first) for one in others
        )
        return first if alike and not str(first).startswith("conllu:") else None

    def _evaluation_loaders(self, stage: str) -> list[DataLoader[Item]]:
        self.prepare(stage)
        loaders = []
        for part in self._sets[SPLITS[stage][-1]]:
            dataset = EvaluationSet(part.store, self._model.architecture.collator(part.vectors))
            batches = EvaluationBatches(
                part, self.eval_batch_size, rank=self._rank, processes=self._processes
            )
            loaders.append(self._loader(dataset, batches))
        return loaders

    def _loader(self, dataset: Dataset[Item], batches: Iterable[list[int]]) -> DataLoader[Item]:
        pinned = self._device not in (None, "cpu")
        return make_loader(dataset, batches, workers=self.num_workers, pin_memory=pinned)

    @property
    def _model(self) -> ModelInputs:
        if self._connected is None:
            raise IsdgError(
                "this DataModule has no model yet. Pass it and a QAModule to a Trainer."
            )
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
    def _processes(self) -> int:
        return self.trainer.world_size if self.trainer else 1

    @property
    def _seed(self) -> int:
        """The seed of `seed_everything`, or else the seed of the fit that is resumed."""
        return int(os.environ.get("PL_GLOBAL_SEED", self._resumed["seed"] if self._resumed else 0))
