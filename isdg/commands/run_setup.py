"""From a command's options, and the checkpoint that they name, to a model and its data."""

import json
import logging
import os
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml
from pytorch_lightning.cli import LightningCLI
from pytorch_lightning.utilities import rank_zero_only

from isdg.commands.run_options import IGNORED, ConfigParser, config_text, with_shipped_configs
from isdg.config import EARLY_SYNTAX, keeps_default_model
from isdg.core.errors import IsdgError
from isdg.datamodules.datamodule import SPLITS, QADataModule
from isdg.evaluation.runs import Run, find_checkpoint, require_checkpoint
from isdg.lightning_modules.inheritance import differences, overridden
from isdg.lightning_modules.module import QAModule
from isdg.models.checkpoints import Checkpoint
from isdg.models.finding import find_model
from isdg.models.loading import load_checkpoint
from isdg.models.settings import DataDefaults

log = logging.getLogger(__name__)

_NEEDLESS_WARNINGS = (
    "LightningCLI's args parameter is intended",
    ".* does not have many workers",
    "It is recommended to use `self.log",  # every process logs the same gathered figure
    "You're resuming from a checkpoint that ended before the epoch ended",  # our sampler resumes
    "The number of training batches .* is smaller than the logging interval",
    "Experiment logs directory .* exists",
    "Be aware that when using `ckpt_path`, callbacks used",  # those of fit, in a test
    "Total length of `list` across ranks is zero",  # a fit without validation data
    ".*LeafSpec",
    "`gradient_checkpointing_enable` is deprecated",  # its successor is not in every 5.x
)
_NEEDLESS_NOTES = (
    "💡 Tip",
    "TPU available",
    "Restoring states",
    "Loading `train_dataloader`",
    "Found current_model_state",
)


class RunSetup(LightningCLI):
    """A checkpoint's settings go straight to the model, never through the parser.

    That builds any class that a value names, and LightningCLI's subcommands would hand them to it.
    """

    model: QAModule
    datamodule: QADataModule

    def __init__(self, argv: list[str]) -> None:
        """argv: the command's name, and its options"""
        for message in _NEEDLESS_WARNINGS:
            warnings.filterwarnings("ignore", message)
        for package in ("pytorch_lightning", "lightning_fabric"):
            logging.getLogger(f"{package}.utilities.rank_zero").addFilter(_is_news)
        os.environ.setdefault("JSONARGPARSE_DEPRECATION_WARNINGS", "off")  # of Lightning's calls
        self.command, *options = argv
        super().__init__(
            QAModule,
            QADataModule,
            args=with_shipped_configs(options),
            run=False,
            parser_class=ConfigParser,
            parser_kwargs={"command": self.command},
            seed_everything_default=0,
            save_config_callback=None,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
        )

    def add_core_arguments_to_parser(self, parser: ConfigParser) -> None:  # type: ignore[override]
        parser.add_run_options()

    def parse_arguments(self, parser: ConfigParser, args: Any) -> None:  # type: ignore[override]
        silent = [one for one in args if not one.startswith("--print_config")]
        self.given = parser.parse_args(silent, defaults=False).as_dict()
        model = self.given.get("model", {})
        encoder = model.get("encoder")
        if encoder and keeps_default_model(encoder) and not model.get("edge_types"):
            args = [f"--model.encoder={json.dumps(asdict(EARLY_SYNTAX))}", *args]
        super().parse_arguments(parser, args)
        self.model_path = path = self._find_model()
        self.ckpt_path = path if path and path.is_file() else None
        self.checkpoint = load_checkpoint(self.config.ckpt_path, path) if path else None
        self.position = self.checkpoint and self.command == "fit" and self.checkpoint.data_position
        if self.position and type(self.given.get("seed_everything")) is not int:
            self.config.seed_everything = int(self.position["seed"])

    def instantiate_classes(self) -> None:
        self.config_init = self.parser.instantiate_classes(self.config)
        self.datamodule, self.model = self.config_init.data, self.config_init.model
        if stored := self.checkpoint:
            self.model = self._stored_model(stored)
            if self.command == "fit" and self.ckpt_path:
                self._check_same_fit(Run.holding(self.ckpt_path))
        elif self.config.init_from:
            self.model = self._continued_model(stored := self._origin())
        else:
            self.model.data_defaults = DataDefaults()
        if stored and stored.vectors and not (data := self.datamodule).vectors:
            data.vectors, data.vocabulary = {**stored.vectors}, data.vocabulary or stored.vocabulary
        if self.position:  # so that other data is refused before the run has a folder
            self.datamodule.load_state_dict(self.position)

    def config_used(self) -> str:
        """As YAML, with what the checkpoint and the classes filled in."""
        used = yaml.safe_load(self.parser.dump(self.config, skip_none=False))
        used["ckpt_path"] = self._model_name if self.checkpoint else None
        used["model"] |= self.model.hparams
        if not used["model"]["edge_types"]:
            del used["model"]["edge_types"]
        self.datamodule.connect(self.model.model_inputs(self.command))
        splits = self.datamodule.splits(SPLITS[self.command])
        annotators = splits.annotators
        filled: dict[str, Any] = {
            "tagger": annotators.tagger,
            "paragraph_words": splits.selection.words,
        }
        if annotators.vectors and not used["data"]["vectors"]:
            filled |= {"vectors": annotators.vectors, "vocabulary": annotators.vocabulary}
        used["data"] |= filled
        if isinstance(annotators.parser, str):
            used["data"]["parser"] = annotators.parser
        return config_text({name: value for name, value in used.items() if name not in IGNORED})

    @property
    def _model_name(self) -> str:
        return str(self.ckpt_path or self.config.ckpt_path)

    def _find_model(self) -> Path | None:
        """`best` and `last` look under the root folder. With no `last`, `fit` starts anew."""
        given, fitting = self.config.ckpt_path, self.command == "fit"
        if not given:
            return None
        if given in ("best", "last"):
            root = Path(self.config.trainer.default_root_dir or ".").expanduser()
            if self.command == "prepare" or (fitting and given == "last"):
                return find_checkpoint(root, given)
            return require_checkpoint(root, given, resuming=fitting)
        if self.command in ("fit", "prepare"):  # which take an unfinished fit too
            if found := find_checkpoint(Path(given).expanduser(), "last" if fitting else "best"):
                return found
            if fitting:
                raise IsdgError(
                    f"no checkpoint at {given} to resume. Give a .ckpt file or a run; to start "
                    "from an export or a Hugging Face model, use --init_from."
                )
        return find_model(given)

    def _origin(self) -> Checkpoint:
        """The first process alone refuses an unfinished fit: the others may see this very one."""
        name, path = self.config.init_from, None
        if getattr(rank_zero_only, "rank", 0) > 0:
            path = find_checkpoint(Path(name).expanduser(), "best")
        return load_checkpoint(name, path)

    def _check_same_fit(self, run: Run) -> None:
        """The settings that shape the weights, and that only the run's config holds."""
        if not run.config.is_file():
            return
        earlier, ours = run.read_config(), self.config
        origin = earlier.get("init_from") and str(earlier["init_from"])
        pairs = {
            f"trainer.{name}": (earlier["trainer"][name] or None, ours.trainer[name] or None)
            for name in ("gradient_clip_val", "limit_train_batches")
            if name in (earlier.get("trainer") or ())
        }
        if ours.init_from and not (origin and _resolved(origin) == _resolved(ours.init_from)):
            pairs["init_from"] = origin, ours.init_from
        for name, (stored, given) in pairs.items():
            if stored != given:
                raise IsdgError(
                    f"{self.ckpt_path} belongs to another experiment: its {name} is {stored}, not "
                    f"{given}. Resume it with its own, or give this one its own "
                    "--trainer.default_root_dir."
                )
        ours.init_from = origin

    def _stored_model(self, checkpoint: Checkpoint) -> QAModule:
        """A checkpoint that was asked for by its path wins; `fit` must not take a stray one."""
        stored, own = checkpoint.settings, self._unstored()
        edges = stored["encoder"]["edges"]
        given = self.given.get("model", {})
        if self.model.edge_types:  # as the model will, add their names
            names = [*(given.get("encoder") or {}).get("edges", edges)]
            names += [one.name for one in self.model.edge_types if one.name not in names]
            given = overridden({"encoder": {}} | given, {"encoder": {"edges": names}})
        for one in differences(stored, given):
            if self.command == "fit" and self.config.ckpt_path in ("best", "last"):
                raise IsdgError(
                    f"{self.ckpt_path} belongs to another experiment: its {one}. Give this one its "
                    "own --trainer.default_root_dir; --init_from starts it from these weights."
                )
            log.warning("model.%s stays %s, as in %s.", one.key, one.stored, self._model_name)
        own["edge_types"] = [one for one in self.model.edge_types if one.name in edges]
        return QAModule.with_weights_of(checkpoint, **own)

    def _continued_model(self, origin: Checkpoint) -> QAModule:
        """With the settings of the origin, but for those given and for its optimiser's."""
        given = self.given.get("model", {})
        for one in differences(origin.settings, given):
            moves_vectors = one.key == "encoder.early_layer" and one.stored is not None
            if moves_vectors or one.key in ("reader", "backbone"):
                raise IsdgError(
                    f"in {self.config.init_from}, {one}. Leave that setting out, or start from "
                    "another model."
                )
        optimizer = self.config.model.optimizer.as_dict()
        if optimizer["new_lr"] == "auto":
            optimizer["new_lr"] = None
        return QAModule.with_weights_of(
            origin, **(given | self._unstored() | {"optimizer": optimizer})
        )

    def _unstored(self) -> dict[str, Any]:
        names = ("decoding", "activation_checkpointing", "edge_types")
        return {name: getattr(self.model, name) for name in names}


def _resolved(path: str) -> Path:
    return Path(path).expanduser().resolve()


def _is_news(record: logging.LogRecord) -> bool:
    return not record.getMessage().startswith(_NEEDLESS_NOTES)
