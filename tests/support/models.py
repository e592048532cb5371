"""Whole models without a Trainer."""

import torch

from isdg.lightning_modules.module import QAModule


def built(backbone, **settings):
    """A `QAModule` with its network, as a fit starts with it."""
    module = QAModule(str(backbone), **settings)
    module.configure_model()
    return module


def saved(module, path):
    """The path of a checkpoint of the module, as a Trainer would write it."""
    checkpoint = {"state_dict": module.state_dict()}
    module.on_save_checkpoint(checkpoint)
    torch.save(checkpoint, path)
    return path
