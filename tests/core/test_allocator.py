import os
import platform
import subprocess
import sys

import pytest

# Stops in place of the command, and shows what it would have run with.
PROGRAM = """
import os, isdg.cli
isdg.cli._dispatch = lambda argv: print(argv, os.environ.get("GLIBC_TUNABLES"), input())
isdg.cli.main()
"""
OURS = "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0"


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
@pytest.mark.parametrize(
    ("command", "given", "expected"),
    [
        ("fit", "", OURS),
        ("fit", OURS, OURS),
        ("fit", "glibc.malloc.tcache_count=3", f"{OURS}:glibc.malloc.tcache_count=3"),
        ("score", "", ""),
    ],
)
def test_fit_runs_once_without_glibcs_small_caches(command, given, expected):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, command, "a b"],
        env=os.environ | {"GLIBC_TUNABLES": given},
        input="piped",
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == f"{[command, 'a b']} {expected} piped\n"
