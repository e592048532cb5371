"""Building a user's own class from the `class_path` in a config."""

from typing import Any

from pytorch_lightning.cli import instantiate_class

from isdg.core.display import quoted
from isdg.core.errors import IsdgError


def instance_of(kind: type, given: object, setting: str) -> Any:
    """Take an instance, or build one. That runs code, so never pass a stored file's value."""
    remedy = (
        f"Give an instance of a subclass of {kind.__name__}, or {{class_path: MODULE.CLASS}} "
        "with that module on the PYTHONPATH."
    )
    spec = {"class_path": given} if isinstance(given, str) else given
    try:
        found = instantiate_class((), spec) if isinstance(spec, dict) else spec
    except (ImportError, AttributeError, KeyError, ValueError, TypeError) as error:
        raise IsdgError(f"{setting} cannot build {quoted(str(given))}: {error}. {remedy}") from None
    if not isinstance(found, kind):
        raise IsdgError(f"{setting} cannot be {quoted(str(given))}. {remedy}")
    return found
