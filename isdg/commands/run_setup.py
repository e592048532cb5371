"""Building the model and its data from a command's options and the checkpoint that they name."""

import logging
import os
import warnings
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NoReturn

import yaml
from pytorch_lightning.cli import LightningCLI
from pytorch_lightning.utilities import rank_zero_only

from isdg.commands.run_options import ConfigParser, config_text, with_shipped_configs
from isdg.config import OptimizerConfig
from isdg.core.errors import IsdgError
from isdg.datamodules.class_paths import instance_of
from isdg.datamodules.datamodule import SPLITS, QADataModule
from isdg.datamodules.model_inputs import UNTRAINED_HEAD
from isdg.evaluation.runs import Run, find_checkpoint, require_checkpoint
from isdg.graph.edge_types import EdgeType
from isdg.lightning_modules.configured import given_settings
from isdg.lightning_modules.module import QAModule
from isdg.models.finding import find_model
from isdg.models.loading import read_model
from isdg.models.resolving import Use, differences, resolve_settings
from isdg.models.settings import DataDefaults
from isdg.models.stored import StoredModel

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
    """Parses a command's name and options, and builds `model` and `datamodule`.

    A checkpoint's settings go straight to the model, because jsonargparse builds any class that a
    value names. LightningCLI's subcommands would pass the settings through it, so none are used.
    """

    model: QAModule
    datamodule: QADataModule

    def __init__(self, argv: list[str]) -> None:
        for message in _NEEDLESS_WARNINGS:
            warnings.filterwarnings("ignore", message)
        for package in ("pytorch_lightning", "lightning_fabric"):
            logging.getLogger(f"{package}.utilities.rank_zero").addFilter(_is_news)
        os.environ.setdefault("JSONARGPARSE_DEPRECATION_WARNINGS", "off")  # about Lightning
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
        self._options = self.given.get("model", {})
        if len(silent) < len(args):
            self._print_config(parser.parse_args(silent))
        super().parse_arguments(parser, args)
        self.model_path = path = self._find_model()
        self.ckpt_path = path if path and path.is_file() else None
        self.checkpoint = self._read(self.config.ckpt_path, path) if path else None
        self.position = self.checkpoint and self.command == "fit" and self.checkpoint.data_position
        if self.position and type(self.given.get("seed_everything")) is not int:
            self.config.seed_everything = int(self.position["seed"])

    def instantiate_classes(self) -> None:
        self.config_init = self.parser.instantiate_classes(self.config)
        self.datamodule = self.config_init.data
        if stored := self.checkpoint:
            self.model = self._loaded_model(stored)
            if self.command == "fit" and self.ckpt_path:
                self._check_same_fit(Run.holding(self.ckpt_path))
        elif self.config.init_from:
            self.model = QAModule.from_stored(stored := self._origin(), "continue", self._options)
        else:
            self.model = self._new_model()
        self.model.data_defaults = self.model.data_defaults or DataDefaults()
        if stored and stored.vectors and not (data := self.datamodule).vectors:
            data.vectors, data.vocabulary = {**stored.vectors}, data.vocabulary or stored.vocabulary
        if self.position:  # so that other data is refused before the run has a folder
            self.datamodule.load_state_dict(self.position)

    def config_used(self) -> str:
        """Return the config as YAML, with the values that the model and the defaults filled in."""
        used = yaml.safe_load(self.parser.dump(self.config, skip_none=False))
        used["ckpt_path"] = self._model_name if self.checkpoint else None
        model = used["model"]
        model |= {key: x for key, x in self.model.hparams.items() if key != "custom_encoder"}
        for name in ("edge_types", "custom_encoder"):
            if not model[name]:
                del model[name]
        self.datamodule.connect(self.model.model_inputs())
        splits = self.datamodule.splits(SPLITS[self.command])
        data, annotators = used["data"], splits.annotators
        data |= {"tagger": annotators.tagger, "paragraph_words": splits.selection.words}
        if annotators.vectors and not data["vectors"]:
            data |= {"vectors": annotators.vectors, "vocabulary": annotators.vocabulary}
        if isinstance(annotators.parser, str):
            data["parser"] = annotators.parser
        return config_text(used)

    def _print_config(self, config: Any) -> NoReturn:
        """Print only the parts that the model has, so that the output can be run as a config."""
        shown = yaml.safe_load(self.parser.dump(config, skip_none=False))
        given, stored = given_settings(self._options), config.ckpt_path or config.init_from
        if stored:  # the stored model brings the settings that are not given
            shown["model"] = self._options
        else:
            label = {"custom_encoder": self._options.get("custom_encoder") and "given"}
            settings = resolve_settings(given | label, None, "backbone")
            fusion = {"fusion": "auto"} if "fusion" in settings["encoder"] else {}
            encoder = settings["encoder"] | fusion | (given.get("encoder") or {})
            encoder = {key: encoder[key] for key in settings["encoder"]}
            if "step" not in given.get("inputs", ()):  # a trained backbone brings its own
                del shown["model"]["inputs"]["step"]
            shown["model"] |= {"syntax": settings["syntax"], "encoder": encoder}
        print(config_text(shown), end="")
        raise SystemExit(0)

    @property
    def _model_name(self) -> str:
        return str(self.ckpt_path or self.config.ckpt_path)

    def _find_model(self) -> Path | None:
        """Resolve --ckpt_path. If `last` finds nothing in the root folder, `fit` starts anew."""
        given, fitting = self.config.ckpt_path, self.command == "fit"
        if not given:
            return None
        if given in ("best", "last"):
            root = Path(self.config.trainer.default_root_dir or ".").expanduser()
            if self.command == "prepare" or (fitting and given == "last"):
                return find_checkpoint(root, given)
            return require_checkpoint(root, given, resuming=fitting)
        if self.command in ("fit", "prepare"):  # these also take an unfinished fit
            if found := find_checkpoint(Path(given).expanduser(), "last" if fitting else "best"):
                return found
            if fitting:
                raise IsdgError(
                    f"no checkpoint at {given} to resume. Give a .ckpt file or a run; to start "
                    "from an export or a Hugging Face model, use --init_from."
                )
        return find_model(given)

    def _read(self, name: str, path: Path | None) -> StoredModel:
        return read_model(name, path, base=self._options.get("backbone"))

    def _origin(self) -> StoredModel:
        """Read the model of `init_from`, without its optimiser's settings.

        Only the first process refuses an unfinished fit, since the others may see this fit itself.
        """
        name, path = self.config.init_from, None
        if getattr(rank_zero_only, "rank", 0) > 0:
            path = find_checkpoint(Path(name).expanduser(), "best")
        origin = self._read(name, path)
        return replace(origin, settings=origin.settings | {"optimizer": asdict(OptimizerConfig())})

    def _new_model(self) -> QAModule:
        """Build a model on a backbone. One that is only scored gets no encoder by default."""
        if self.command in ("fit", "prepare") or self._options.get("reader") == "documentqa":
            return QAModule(**self._options)
        if "backbone" not in self._options:  # refuse before the default one is downloaded
            raise IsdgError(UNTRAINED_HEAD)
        stored = read_model(self._options["backbone"], needs_head=False)
        wanted = any(map(self._options.get, ("encoder", "custom_encoder", "edge_types")))
        use: Use = "continue" if stored.has_head and not wanted else "backbone"
        options = {key: value for key, value in self._options.items() if key != "backbone"}
        return QAModule.from_stored(stored, use, options)

    def _check_same_fit(self, run: Run) -> None:
        """Refuse to resume under other values of the settings that only config.yaml records."""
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
                    f"{given}. Resume it with the same value, or give this experiment its own "
                    "--trainer.default_root_dir."
                )
        ours.init_from = origin

    def _loaded_model(self, stored: StoredModel) -> QAModule:
        """Stored settings win, but `fit --ckpt_path last` or `best` refuses any difference."""
        model = QAModule.from_stored(stored, "load", self._options)
        given = given_settings(self._options)
        if wanted := self._edge_names(stored):
            given["encoder"] = (given.get("encoder") or {}) | {"edges": wanted}
        for one in differences(given, stored):
            if self.command == "fit" and self.config.ckpt_path in ("best", "last"):
                raise IsdgError(
                    f"{self.ckpt_path} belongs to another experiment: its {one}. Give this "
                    "experiment its own --trainer.default_root_dir. With --init_from, it starts "
                    "from these weights."
                )
            log.warning("model.%s stays %s, as in %s.", one.key, one.stored, self._model_name)
        return model

    def _edge_names(self, stored: StoredModel) -> list[str]:
        """Return the `encoder.edges` that the given `edge_types` would make, if there are any."""
        if not (types := self._options.get("edge_types")):
            return []
        encoder = stored.settings["encoder"] | (self._options.get("encoder") or {})
        names = [instance_of(EdgeType, one, "model.edge_types").name for one in types]
        return list(dict.fromkeys([*encoder.get("edges", ()), *names]))


def _resolved(path: str) -> Path:
    return Path(path).expanduser().resolve()


def _is_news(record: logging.LogRecord) -> bool:
    return not record.getMessage().startswith(_NEEDLESS_NOTES)
