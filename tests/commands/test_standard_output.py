"""Standard output holds a command's result and nothing else, whatever the libraries print."""

import json
import sys

import pytest

from isdg import cli
from isdg.commands import score
from isdg.corpora import read_corpus
from isdg.parsing.flat import FlatParser
from isdg.parsing.workers import parse_batches


def chatty(function):
    def printing(*args, **options):
        print("chatter")
        sys.stdout.write("more chatter\n")
        return function(*args, **options)

    return printing


class ChattyParser(FlatParser):
    parse = chatty(FlatParser.parse)


def test_what_is_printed_on_import_or_at_work_goes_to_standard_error(isdg, tmp_path, monkeypatch):
    answers = {one.id: one.answers[0].text for one in read_corpus("sample:test.en.json").examples}
    (path := tmp_path / "predictions.json").write_text(json.dumps(answers))
    monkeypatch.setattr(cli, "import_module", chatty(cli.import_module))
    monkeypatch.setattr(score, "open_corpus", chatty(score.open_corpus))
    stdout = sys.stdout
    _, out, err = isdg("score", "sample:test.en.json", path, "--json")
    assert (json.loads(out)["f1"], err) == (100, "chatter\nmore chatter\n" * 2)
    assert sys.stdout is stdout and "print" not in vars(score)


def test_a_test_prints_its_table_alone(project, monkeypatch):
    from isdg import QAModule  # here, so that the parsing workers below need not import it

    monkeypatch.setattr(QAModule, "on_test_epoch_end", chatty(QAModule.on_test_epoch_end))
    project.run("test")
    assert [line.split()[0] for line in project.out.splitlines()] == ["Set", "numbers", "average"]
    assert "chatter" in project.err


@pytest.mark.parametrize(
    ("flags", "start"),
    [
        ("score -h", "usage: isdg score"),
        ("transfer --help", "usage: isdg transfer"),
        ("fit --print_config=skip_null", "seed_everything: 0"),
    ],
)
def test_the_help_and_the_config_are_results(isdg, monkeypatch, flags, start):
    monkeypatch.setattr(cli, "import_module", chatty(cli.import_module))
    assert isdg(*flags.split())[1].startswith(start)


def test_parsing_workers_print_to_standard_error(capfd):
    assert len(list(parse_batches(ChattyParser(), [["One."], ["Two."]], "en", workers=2))) == 2
    out, err = capfd.readouterr()
    assert (out, err.count("more chatter")) == ("", 2)
