"""Keeping a fit's resident memory flat under glibc.

Aligning a tensor leaves a few spare bytes beside it. glibc keeps these in its caches of small
blocks, where they stop freed tensors from merging, and hands them to oneDNN's long-lived records of
each shape. Batches come in ever new sizes that fit none of the holes, so the heap grows all run.
"""

import os
import platform
import sys

_NO_SMALL_CACHES = "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0"


def restart_without_small_caches() -> None:
    """glibc reads its settings only as a process starts. The user's own come last, and win."""
    given = os.environ.get("GLIBC_TUNABLES", "")
    if platform.libc_ver()[0] == "glibc" and _NO_SMALL_CACHES not in given:
        tunables = ":".join(filter(None, [_NO_SMALL_CACHES, given]))
        command = [sys.executable, *sys.orig_argv[1:]]
        os.execve(sys.executable, command, os.environ | {"GLIBC_TUNABLES": tunables})
