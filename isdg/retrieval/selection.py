"""`shares_language` is defined in `isdg.retrieval.rankers`."""

from isdg.retrieval.rankers import shares_language

__all__ = ["shares_language"]
