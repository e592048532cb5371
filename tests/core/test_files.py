"""What `atomic` keeps of the file that it replaces, and what it leaves behind."""

import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from isdg.core.errors import IsdgError
from isdg.core.files import atomic, write_text
from isdg.core.outputs import Outputs
from isdg.core.schema import Example
from isdg.core.store import JsonStore
from isdg.corpora.folders import write_folder
from tests.conftest import ROOT

KILLED = """
import os, pathlib, sys
from isdg.core.files import atomic
with atomic(pathlib.Path(sys.argv[1])) as scratch:
    scratch.write_text("half")
    os.kill(os.getpid(), 9)
"""


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def convert(path, text):
    examples = [Example("q", text, ("b",))]
    write_folder(examples, path.parent, "jsonl", path.stem, inputs=[], overwrite=True)


@pytest.mark.parametrize("write", [write_text, convert])
def test_a_link_and_its_targets_mode_are_kept(tmp_path, write):
    (target := tmp_path / "target").write_text("old")
    target.chmod(0o640)
    (link := tmp_path / "dev.jsonl").symlink_to("target")
    write(link, "new")
    assert (link.is_symlink(), mode(target), "new" in target.read_text()) == (True, 0o640, True)
    assert sorted(tmp_path.iterdir()) == [link, target]


def test_an_unfinished_file_is_private_and_a_new_one_has_the_usual_mode(tmp_path):
    (usual := tmp_path / "usual").touch()
    with atomic(tmp_path / "new") as scratch:
        scratch.touch()
        assert mode(scratch.parent) == 0o700
    assert mode(tmp_path / "new") == mode(usual)


@pytest.mark.parametrize("place", ["new", "named", "default"])
def test_the_cache_is_the_users_alone(cache, monkeypatch, place):
    if place != "new":
        cache.mkdir()
        cache.chmod(0o755)
    if place == "default":
        monkeypatch.delenv("ISDG_CACHE")
        monkeypatch.setattr("platformdirs.user_cache_dir", lambda _: str(cache))
    JsonStore("documents", "").write({"a": "private"})
    assert [mode(path) for path in cache.rglob("*.chunk")] == [0o600]
    assert mode(cache) == (0o755 if place == "named" else 0o700)


def test_the_next_write_removes_what_a_killed_one_left_but_not_a_running_ones(tmp_path):
    killed = subprocess.run([sys.executable, "-c", KILLED, tmp_path / "a"], cwd=ROOT)
    assert (killed.returncode, len(list(tmp_path.glob(".*.partial")))) == (-9, 1)
    with atomic(tmp_path / "b") as running:
        running.write_text("slow")
        write_text(tmp_path / "c", "quick")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b", "c"]


def test_another_machines_unfinished_file_stays_for_a_day(tmp_path):
    fresh, old = (tmp_path / f".a.{digit * 32}.partial" for digit in "01")
    for path in (fresh, old, own := tmp_path / ".mine.partial"):
        path.mkdir()
        os.utime(path, None if path == fresh else (0, 0))
    write_text(tmp_path / "a", "")
    assert (fresh.exists(), old.exists(), own.exists()) == (True, False, True)


def test_a_kill_just_before_or_after_the_replacement_leaves_a_known_file(tmp_path, monkeypatch):
    path, outputs, replace = tmp_path / "out", Outputs(recorded_as="one"), Path.replace
    outputs.write_texts({path: "first"})
    for replaced in (False, True):

        def stop(scratch, target, replaced=replaced):
            if replaced or target != path:
                replace(scratch, target)
            if target == path:
                raise KeyboardInterrupt

        monkeypatch.setattr(Path, "replace", stop)
        with pytest.raises(KeyboardInterrupt):
            outputs.write_texts({path: str(replaced)})
        outputs.check_file(path)
    assert path.read_text() == "True"


def test_a_read_only_folder_is_named_before_and_during_the_work(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(os, "access", lambda *_: False)  # modes would not stop root
    monkeypatch.setattr(os, "mkdir", refuse)
    with pytest.raises(IsdgError, match=r"cannot write .*new: .* that you can write to"):
        Outputs().check_file(tmp_path / "new" / "a")
    with pytest.raises(IsdgError, match=r"cannot write .*a: Read-only file system"):
        write_text(tmp_path / "a", "")


def test_a_rerun_names_the_cache_that_could_not_record_its_output(tmp_path, cache):
    cache.write_text("a file, not a folder")
    outputs = Outputs(recorded_as="one")
    outputs.write_texts({tmp_path / "out": "first"})
    with pytest.raises(IsdgError, match=r"cannot be written.*--overwrite.*ISDG_CACHE"):
        outputs.check_file(tmp_path / "out")
