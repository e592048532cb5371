"""`AUTO` is defined in `isdg.parsing`."""

from isdg.parsing import AUTO

__all__ = ["AUTO"]
