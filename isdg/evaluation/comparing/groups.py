"""A group of test runs, and the check that they are seeds of one experiment."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from isdg.config import STORED_GROUPS, EncoderConfig, whole_encoder, with_defaults
from isdg.core.digests import file_digest
from isdg.core.display import printable
from isdg.core.errors import IsdgError
from isdg.evaluation.comparing.paper import paper_f1
from isdg.evaluation.question_scores import QuestionScores
from isdg.evaluation.runs import Run

log = logging.getLogger(__name__)

# The settings of `data`, and of each of its sets, that change a test's answers.
_TESTING = (
    "parser",
    "tagger",
    "ranker",
    "embedding_model",
    "query_prompt",
    "document_prompt",
    "test_paragraphs",
    "paragraph_words",
    "hide_question",
    "vectors",
    "vocabulary",
)
# The settings that change a fit's weights. They are compared if a run has no `training` record.
_TRAINING = {
    "data": (
        "train",
        "val",
        "holdout",
        "batch_size",
        "train_paragraphs",
        "sampled_paragraphs",
        "distant_supervision",
        *_TESTING,
    ),
    "trainer": (
        "max_epochs",
        "max_steps",
        "limit_train_batches",
        "accumulate_grad_batches",
        "gradient_clip_val",
    ),
}
# Null in a config means that these came from the model.
_FROM_THE_MODEL = ("parser", "paragraph_words")
# An export's config differs from its checkpoint's in these, which the `training` record covers.
_NOT_EXPORTED = ("backbone", "backbone_config", "optimizer", "loss", "lora")


class Group:
    """The tests in and below a folder, which must differ only in the seed of their training.

    Of several tests of the same weights or the same seed, the newest counts.
    """

    def __init__(self, folder: Path) -> None:
        self.name = folder.resolve().name
        paths = sorted(folder.rglob("results.json"), key=lambda path: (path.parent.name, path))
        found = (_Test(Run(path.parent)) for path in paths)
        every = [test for test in found if test.results["split"] == "test"]
        if not every:
            raise IsdgError(
                f"no results of `isdg test` in {printable(folder)}. Give a folder that has some."
            )
        tests = _newest(every, lambda test: test.checkpoint)
        _check_alike(tests, folder)
        tests = _newest(tests, lambda test: test.fit_name if test.seed is None else test.seed)
        if len(tests) > 1 and any(test.seed is None for test in tests):
            tests = _newest(tests, _Test.answers_digest)
        if repeats := len(every) - len(tests):
            log.info(
                f"{printable(folder)}: left out {repeats:,} of {len(every):,} tests, because "
                "there are newer tests of the same weights or seed."
            )
        self.runs = [test.run for test in tests]
        self.scores: list[dict[str, Any]] = [test.results["sets"] for test in tests]
        self._first = tests[0]
        self.trees = self._first.trees
        self.paper = {} if self.trees == "flat" else paper_f1(tests[0].model)
        decoding = tests[0].model["decoding"]
        cap = decoding.get("max_answer_length")
        self.decoding = f"{decoding['rules']} decoding" + (f", up to {cap}" if cap else "")

    def differences_from(self, other: "Group") -> list[str]:
        """Name the settings of model, training and test that differ, apart from the trees."""
        ours, theirs = self._first.recipe(), other._first.recipe()
        return [name for name in ours | theirs if ours.get(name) != theirs.get(name)]

    def per_run(self, names: Sequence[str], metric: str) -> list[float]:
        return [fmean(sets[name][metric] for name in names) for sets in self.scores]

    @cached_property
    def questions(self) -> dict[str, list[QuestionScores]]:
        """Each run's question scores, by set. A set is missing if a run kept only its totals."""
        kept = {name: [run.read_scores(name) for run in self.runs] for name in self.scores[0]}
        return {name: list(filter(None, runs)) for name, runs in kept.items() if all(runs)}


class _Test:
    """A test run, and what its folder says about the weights that it tested."""

    def __init__(self, run: Run) -> None:
        self.run, self.results = run, run.read_results()
        self.training: dict[str, Any] = self.results.get("training") or {}
        self.seed: int | None = self.training.get("seed")
        label = self.results["checkpoint"]  # only the end of a path, which other weights may share
        self.checkpoint = label and f"{label} {self.training}"
        folder = (label or "").partition("/")[0]
        self.fit_name = folder if folder.endswith("-fit") else None

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.run.read_config()

    @cached_property
    def data(self) -> Mapping[str, Any]:
        return _mapping(self.config.get("data"))

    @cached_property
    def test_sets(self) -> dict[str, Mapping[str, Any]]:
        return {name: _mapping(one) for name, one in _mapping(self.data.get("test")).items()}

    @cached_property
    def model(self) -> dict[str, Any]:
        return comparable_model(self.config["model"])

    @property
    def trees(self) -> Literal["parsed", "scrambled", "flat", "mixed", "unread"]:
        """The trees that the model reads. `mixed` means that only some of its sets are `flat`."""
        encoder = {key: self.model["encoder"][key] for key in vars(EncoderConfig())}
        if not EncoderConfig(**encoder).uses_syntax:
            return "unread"
        sets = list(self.test_sets.values()) or [{}]
        parsers = [one.get("parser") or self.data.get("parser") for one in sets]
        flat = [name == "flat" for name in (*parsers, self.training.get("parser", parsers[0]))]
        if any(flat):
            return "flat" if all(flat) else "mixed"
        return "scrambled" if self.model["inputs"]["trees"] == "scrambled" else "parsed"

    @cached_property
    def _options(self) -> dict[str, Any]:
        """The options of the model and of the test's data, keyed by their names in a config."""
        found: dict[str, Any] = {}
        for name, value in self.model.items():
            grouped = name in (*STORED_GROUPS, "decoding")
            found |= _stated(f"model.{name}", value, value) if grouped else {f"model.{name}": value}
        found |= _stated("data", self.data, _TESTING)
        for name, entry in self.test_sets.items():
            own = _without_defaults(entry)
            found |= {f"data.test.{name}.{key}": own.get(key) for key in _TESTING}
        return found

    def recipe(self) -> dict[str, object]:
        """Return what a model must share with its control, keyed by the labels of messages."""
        of_trees = (".parser", ".trees")
        found = {key: x for key, x in self._options.items() if not key.endswith(of_trees)}
        # Another parser gives another number of windows, so epochs are compared where known.
        length = "epochs" if self.training.get("epochs") else "steps"
        trained = ("questions", "started_from", "batch_size", length, "gradient_clip_val")
        found["training's precision"] = self.training.get("precision", "32-true")
        return found | {f"training's {name}": self.training.get(name) for name in trained}

    def settings(self) -> dict[str, Any]:
        """Return what the seeds of one experiment must share, keyed by the labels of messages."""
        covered = tuple(f"model.{name}" for name in _NOT_EXPORTED if self.training)
        found = {key: x for key, x in self._options.items() if not key.startswith(covered)}
        for name, digest in _mapping(self.results.get("questions")).items():
            found[f"questions or gold answers in {name}"] = digest
        found["use of a checkpoint"] = bool(self.checkpoint or self.config.get("init_from"))
        found["precision"] = self.results.get("precision", "32-true")
        if self.training:
            found["training data or settings"] = {**self.training, "seed": None}
        return found

    def answers_digest(self) -> str | None:
        """Hash one set's answers. Equal answers and scores reveal a copied checkpoint."""
        path = self.run.answers(min(self.results["sets"]))
        return file_digest(path) if path.is_file() else None

    def fit_settings(self) -> dict[str, Any]:
        """Read the training settings from the fit's config, or else the test's `data.train`."""
        beside = self.run.folder.resolve().parent / (self.fit_name or "")
        named = Path(self.config.get("ckpt_path") or "").parent.parent
        for fit in map(Run, (beside, named)):
            if fit.folder.name == self.fit_name and fit.config.is_file():
                config = fit.read_config()
                found = {"fit's use of init_from": bool(config.get("init_from"))}
                for section, names in _TRAINING.items():
                    found |= _stated(f"fit's {section}", config.get(section), names)
                return found
        train = self.data.get("train")
        return {"fit's data.train": _without_defaults(train)} if train else {}


def comparable_model(section: Mapping[str, Any]) -> dict[str, Any]:
    """Complete the `model` of any release's config, and drop settings that change no answer."""
    model = with_defaults(section)
    for name in ("activation_checkpointing", "cache_frozen_layers", "edge_types"):
        model.pop(name, None)  # the types' names are in `encoder.edges`
    model["encoder"] = whole_encoder(model)
    model["encoder"]["edges"] = tuple(model["encoder"]["edges"])
    return model | {"decoding": {"rules": "paper", **_mapping(model.get("decoding"))}}


def _newest(tests: list[_Test], key: Callable[[_Test], object]) -> list[_Test]:
    """Keep the last test with each key, and every test whose key is None."""
    keyed = {test if (found := key(test)) is None else found: test for test in tests}
    return list(keyed.values())


def _check_alike(tests: list[_Test], folder: Path) -> None:
    recorded = all(test.training for test in tests)
    first: dict[str, tuple[Any, _Test]] = {}
    for test in tests:
        for name, value in (test.settings() | ({} if recorded else test.fit_settings())).items():
            expected, other = first.setdefault(name, (value, test))
            if value != expected:
                pair = " and ".join(printable(one.run.folder) for one in (other, test))
                raise IsdgError(
                    f"the runs in {printable(folder)} are not seeds of one experiment: {pair} "
                    f"differ in their {printable(name)}. Give each kind as a group of its own."
                )


def _stated(prefix: str, section: Any, names: Iterable[str]) -> dict[str, Any]:
    """Pick these settings from a section, except those that it leaves to `auto` or the model."""
    section = _mapping(section)
    return {
        f"{prefix}.{name}": _without_defaults(section[name])
        for name in names
        if section.get(name, "auto") != "auto"
        and not (section[name] is None and name in _FROM_THE_MODEL)
    }


def _without_defaults(value: Any) -> Any:
    """Drop default values, because later releases write more keys into a set's entry."""
    if not isinstance(value, Mapping):
        return value
    return {
        key: _without_defaults(item)
        for key, item in value.items()
        if item is not None and (key, item) not in (("sample_seed", 0), ("weight", 1))
    }


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}
