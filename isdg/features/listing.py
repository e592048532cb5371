"""These functions are defined in `isdg.features.windows`."""

from isdg.features.windows import list_edges, list_paths

__all__ = ["list_edges", "list_paths"]
