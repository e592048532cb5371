"""Real models from the Hugging Face Hub, for the few tests that need one."""

import pytest
from huggingface_hub import is_offline_mode, try_to_load_from_cache


def from_hub(name):
    """Skips the test under HF_HUB_OFFLINE if the model is not cached. Otherwise it must load."""
    if is_offline_mode() and not isinstance(try_to_load_from_cache(name, "config.json"), str):
        pytest.skip(f"offline, and {name} is not cached")
    return name
