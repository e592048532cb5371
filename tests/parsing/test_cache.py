"""Bulk parsing and the cache, with real processes, signals and damaged files."""

import fcntl
import itertools
import multiprocessing
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from isdg.core.errors import IsdgError
from isdg.core.store import text_key
from isdg.parsing import fill_cache, parse_texts
from isdg.parsing.cache import parse_key
from isdg.parsing.flat import FlatParser
from tests.parsing.test_parsing import everything

SPAWN = multiprocessing.get_context("spawn")
FEW = [f"Text {number} is short." for number in range(20)]
MANY = [f"{number:03} " + "x" * 1996 for number in range(100)]  # five batches of 20


class Recorder(FlatParser):
    """Remembers its calls, and calls `trouble` on meeting a text that starts with `trigger`."""

    def __init__(self, name="recorder", trigger=None, trouble=None):
        self.name, self.trigger, self.trouble = name, trigger, trouble
        self.calls = []

    def identity(self, lang):
        return self.name

    def parse(self, texts, lang):
        self.calls.append(list(texts))
        if self.trigger and any(text.startswith(self.trigger) for text in texts):
            self.trouble()
        return super().parse(texts, lang)


def kill_self():
    os.kill(os.getpid(), signal.SIGKILL)


def fail():
    raise ValueError("cannot cope")


def hold_lock():
    """The lock is free again only when this process is gone."""
    folder = Path(os.environ["ISDG_CACHE"]).parent
    with (folder / "lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        (folder / "held").touch()
        time.sleep(60)
        (folder / "outlived").touch()


def die_before_the_third_rename():
    replace, count = Path.replace, iter(range(5))
    Path.replace = lambda *args: kill_self() if next(count) == 2 else replace(*args)
    fill_cache(Recorder(), MANY, "en")


def start(target, *args, **kwargs):
    process = SPAWN.Process(target=target, args=args, kwargs=kwargs)
    process.start()
    return process


def assert_right(parses, texts):
    expected = FlatParser().parse(texts, "en")
    assert list(map(everything, parses)) == list(map(everything, expected))


def assert_all_cached(texts):
    parser = Recorder()
    assert_right(parse_texts(parser, texts, "en"), texts)
    assert parser.calls == []


def test_each_distinct_text_is_parsed_once_and_returned_in_order(capsys):
    parser, texts = Recorder(), [*FEW, "", "a\ud800\x00é", *FEW[::-1]]
    assert_right(parse_texts(parser, texts, "en"), texts)
    assert [sorted(call) for call in parser.calls] == [sorted(set(texts))]
    assert_all_cached(texts)
    assert parse_texts(parser, [], "en") == []
    assert capsys.readouterr() == ("", "")


def test_parsers_and_languages_are_kept_apart():
    pairs = [("a", "en"), ("b", "en"), ("a", "de"), ("a", "en")]
    assert [fill_cache(Recorder(name), FEW, lang) for name, lang in pairs] == [20, 20, 20, 0]


def test_shards_split_the_work_whatever_the_order():
    counts = [fill_cache(Recorder(), MANY[:: (-1) ** i], "en", shard=(i, 3)) for i in range(3)]
    assert sum(counts) == 100 and min(counts) > 20
    assert_all_cached(MANY)
    with pytest.raises(IsdgError, match="no shard 3 of 3"):
        fill_cache(Recorder(), MANY, "en", shard=(3, 3))


def test_a_small_call_opens_only_what_it_needs(monkeypatch):
    fill_cache(Recorder(), MANY, "en")
    for text in FEW:
        parse_texts(Recorder(), [text], "en")
    opened, open_path = set(), Path.open
    monkeypatch.setattr(Path, "open", lambda p, *a, **k: opened.add(p) or open_path(p, *a, **k))
    assert_all_cached([FEW[3], MANY[50]])
    assert len(opened) == 2


def test_workers_give_the_same_parses():
    parser = Recorder()
    assert_right(parse_texts(parser, MANY, "en", workers=2), MANY)
    assert parser.calls == []
    assert_all_cached(MANY)


def test_one_bad_text_does_not_lose_the_others():
    with pytest.raises(IsdgError, match=r'1 of 20 texts.*"Text 7 is short\.".*cannot cope'):
        parse_texts(Recorder(trigger="Text 7", trouble=fail), FEW, "en")
    assert fill_cache(Recorder(), FEW, "en") == 1


def test_a_dead_worker_is_a_clear_error():
    with pytest.raises(IsdgError, match=r"worker died.*fewer workers"):
        fill_cache(Recorder(trigger="099", trouble=kill_self), MANY, "en", workers=2)
    assert 20 <= fill_cache(Recorder(), MANY, "en") <= 100
    assert_all_cached(MANY)


def test_workers_end_with_their_parent(tmp_path):
    parent = start(fill_cache, Recorder(trigger="000", trouble=hold_lock), MANY, "en", workers=2)
    while parent.is_alive() and not (tmp_path / "held").exists():
        time.sleep(0.02)
    parent.kill()
    with (tmp_path / "lock").open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
    assert not (tmp_path / "outlived").exists()


def test_after_kill_9_in_mid_write_a_rerun_does_only_the_rest(cache):
    process = start(die_before_the_third_rename)
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert len(list(cache.rglob("*.partial"))) == 1
    assert fill_cache(Recorder(), MANY, "en") == 60
    assert not list(cache.rglob("*.partial"))
    assert_all_cached(MANY)


def write_together(barrier):
    barrier.wait()
    for texts in [MANY, *([text] for text in FEW)]:
        assert_right(parse_texts(Recorder(), texts, "en"), texts)


def test_concurrent_writers():
    barrier = SPAWN.Barrier(3)
    processes = [start(write_together, barrier) for _ in range(3)]
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0, 0, 0]
    assert_all_cached(MANY + FEW)


@pytest.mark.parametrize(
    ("damage", "lost"),
    [
        pytest.param(lambda data: data[:-1] + bytes([data[-1] ^ 1]), 1, id="record"),
        pytest.param(lambda data: data[:-5], 1, id="end cut"),
        pytest.param(lambda data: data[:28] + b"\xff" * 12 + data[40:], 1, id="row"),
        pytest.param(lambda data: data[:8] + b"\xff" * 4 + data[12:], 0, id="count"),
        pytest.param(lambda data: data[:30], 20, id="table cut"),
        pytest.param(lambda data: bytes(len(data)), 20, id="zeros"),
        pytest.param(lambda data: b"", 20, id="empty"),
    ],
)
@pytest.mark.parametrize("texts", [FEW, FEW[:1]], ids=["chunk", "single"])
def test_only_damaged_entries_are_rebuilt(cache, texts, damage, lost):
    fill_cache(Recorder(), texts, "en")
    (file,) = cache.rglob("*.chunk")
    file.write_bytes(damage(file.read_bytes()))
    assert fill_cache(Recorder(), texts, "en") == min(lost, len(texts))
    assert_all_cached(texts)


def test_the_cache_may_be_deleted_while_in_use(cache):
    fill_cache(Recorder(), FEW, "en")
    assert_all_cached(FEW)
    shutil.rmtree(cache)
    assert fill_cache(Recorder(), FEW, "en") == 20


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_a_clear_error(cache, monkeypatch):
    fill_cache(Recorder(), FEW, "en")
    write = Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", lambda _, data: write(Path("/dev/full"), data))
    (folder,) = cache.rglob("chunks")
    with pytest.raises(IsdgError, match=r"disk is full.*ISDG_CACHE"):
        fill_cache(Recorder(), MANY, "en")
    assert len(list(folder.iterdir())) == 1
    assert_all_cached(FEW)


def test_a_cache_that_cannot_be_written_is_a_clear_error(cache):
    cache.write_text("a file, not a folder")
    with pytest.raises(IsdgError, match=r"cannot write the cache.*ISDG_CACHE"):
        parse_texts(Recorder(), FEW, "en")


def test_format_1_still_opens(cache):
    """The fixture is never to be regenerated: it stands for the caches that users have."""
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "parse-cache-v1", cache)
    assert_all_cached(FEW[:8])
    parser = Recorder()
    assert everything(parse_texts(parser, ["Geh im Café"], "en")[0]) == (
        [("Geh", 0, 3), ("in", 4, 6), ("dem", 4, 6), ("Café", 7, 11)],
        [("VERB", -1, "root"), ("ADP", 3, "case"), ("DET", 3, "dep"), ("NOUN", 0, "obl")],
        [0, 0, 0, 0],
        1,
    )
    assert parser.calls == []


def test_a_log_file_shows_the_progress_of_parsing(capsys, monkeypatch):
    monkeypatch.setattr("tqdm.std.time", itertools.count(step=30).__next__)
    fill_cache(Recorder(), MANY, "en")
    lines = capsys.readouterr().err.splitlines()
    assert [line.partition("%")[0] for line in lines] == [
        f"Parsing 100 texts (en): {share:3}" for share in (20, 40, 60, 80, 100)
    ]


def test_only_a_text_with_a_heading_has_another_key_than_its_digest():
    plain, headed = "The river floods.\nIt is wide.", "Rivers\nThe river floods in spring."
    assert parse_key(plain) == text_key(plain)
    assert parse_key(headed) != text_key(headed)
