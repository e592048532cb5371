"""`scramble` is defined in `isdg.graph.nodes`."""

from isdg.graph.nodes import scramble

__all__ = ["scramble"]
