import shutil

import pytest

from isdg.core.errors import IsdgError
from isdg.corpora import read_corpus
from scripts.short_passages import MLQA, XQUAD, cut
from tests.support.builders import write_squad


def write_file(path, lengths):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_squad(path, [(f"q{i}", "Q?", f"{i} " + "a" * n, "a") for i, n in enumerate(lengths)])


@pytest.fixture
def data(tmp_path):
    """The first question of each file has the longest passage, except in translated XQuAD."""
    write_file(tmp_path / "data/squad/train-v1.1.json", [20, *[1] * 5000])
    for lang in MLQA:
        name = f"data/mlqa/dev/dev-context-{lang}-question-{lang}.json"
        write_file(tmp_path / name, [20, *[1] * 100])
    for lang in XQUAD:
        lengths = [20, *[1] * 400] if lang == "en" else [1, *[20] * 400]
        write_file(tmp_path / f"data/xquad/xquad.{lang}.json", lengths)
    return tmp_path / "data"


def test_the_shortest_passages_are_kept_and_english_chooses_for_xquad(data):
    counts = cut(data)
    assert list(counts.values()) == [5000, *[100] * 6, *[400] * 11]
    for name, count in counts.items():
        kept = {one.id for one in read_corpus(data / "short" / name).examples}
        assert kept == {f"q{i}" for i in range(1, count + 1)}
    with pytest.raises(IsdgError, match="short exists"):
        cut(data)


def test_a_missing_file_leaves_nothing_behind(data):
    shutil.rmtree(data / "xquad")
    with pytest.raises(IsdgError, match="xquad"):
        cut(data)
    assert not (data / "short").exists()
