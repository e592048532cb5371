"""`isdg parse` and `isdg fit-parser`."""

import io
import json
import sys

import conllu
import pytest

from isdg.core.files import locate
from isdg.parsing import make_parser
from isdg.parsing.conllu import read_document
from isdg.parsing.universal.folder import CONFIG, WEIGHTS
from isdg.parsing.universal.passages import read_passages
from tests.parsing.test_parsing import everything
from tests.support.toy_head import save_head


def treebank(*sentences):
    """Each word is `form upos head relation`, and ends in `+` if no space follows."""
    lines = []
    for sentence in sentences:
        for number, word in enumerate(sentence.split(", "), 1):
            form, upos, head, relation = word.rstrip("+").split()
            misc = "SpaceAfter=No" if word.endswith("+") else "_"
            lines.append(f"{number}\t{form}\t_\t{upos}\t_\t_\t{head}\t{relation}\t_\t{misc}\n")
        lines.append("\n")
    return "".join(lines)


TREEBANK = treebank(
    "Dogs NOUN 2 nsubj, bark VERB 0 root+, . PUNCT 2 punct",
    "Feed VERB 0 root, the DET 3 det, cat NOUN 1 obj+, ? PUNCT 1 punct",
)


@pytest.fixture
def gold(tmp_path):
    path = tmp_path / "gold.conllu"
    path.write_text(TREEBANK * 3)
    return path


@pytest.fixture
def fit(isdg, tmp_path, backbone):
    def run(*args, encoder=("--layers", 0, 1, "--encoder", backbone)):
        return isdg("fit-parser", "--out", tmp_path / "head", "--epochs", 1, *encoder, *args)

    return run


@pytest.mark.parametrize("lang", ["en", "de"])
def test_printed_trees_read_back_as_they_were(isdg, tmp_path, lang):
    source = locate(f"sample:parses/{lang}.conllu")
    text, parse = read_document(source)
    (tmp_path / "whole.conllu").write_text(source.read_text().replace("# newdoc", "# part"))
    (tmp_path / "text").write_text(text)
    _, out, _ = isdg("parse", tmp_path / "text", "--parser", f"conllu:{tmp_path}/whole.conllu")
    (tmp_path / "out").write_text(out)
    again, reread = read_document(tmp_path / "out")
    assert (again, everything(reread)) == (text, everything(parse))


def test_paragraphs_are_marked_and_white_space_stays_out_of_the_columns(isdg, tmp_path, backbone):
    (tmp_path / "text").write_text("One\ttwo\r\nthree.\r\n\r\n# 4\u2028five", encoding="utf-16")
    head = save_head(tmp_path / "head", backbone, boundary=(99, 0, 0))
    _, out, _ = isdg("parse", tmp_path / "text", "--parser", f"universal:{head}")
    assert [one.metadata for one in conllu.parse(out)] == [
        {"newdoc": None, "newpar": None, "sent_id": "1", "text": "One two three."},
        {"newpar": None, "sent_id": "2", "text": "# 4 five"},
    ]


def test_the_default_is_universal_unless_a_language_is_named(isdg, monkeypatch):
    names = []
    flat = make_parser("flat")
    monkeypatch.setattr("isdg.parsing.make_parser", lambda n, _: names.append(n) or flat)
    for args in ([], ["--lang", "sw"], ["--parser", "auto"], ["--parser", "flat"]):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Hi.")))
        assert "# text = Hi.\n" in isdg("parse", "-", *args)[1]
    assert names == ["universal", "universal", "universal", "flat"]


def test_parse_explains_what_it_lacks(isdg, tmp_path):
    assert "no such file" in isdg("parse", tmp_path / "none")[2]
    assert "needs to know the language" in isdg("parse", tmp_path / "none", "--parser", "stanza")[2]


def test_a_head_learns_its_treebank_and_another_goes_on_from_it(fit, isdg, gold, tmp_path):
    gold.write_text(TREEBANK)
    status, _, err = fit(gold, "--epochs", 30)
    assert status == 0, err
    text, expected = read_document(gold)
    more = ("--start", f"universal:{tmp_path}/head", "--out", tmp_path / "more", "--lr", 1e-6)
    assert fit(gold, *more, encoder=())[0] == 0
    for name in ("head", "more"):
        (parse,) = make_parser(f"universal:{tmp_path / name}").parse([text], "und")
        assert everything(parse) == everything(expected)


def test_spaces_at_the_ends_of_a_treebanks_lines_change_nothing(gold):
    gold.write_text(TREEBANK.replace("\n", "  \n"))
    assert [passage.text for passage in read_passages(gold)] == ["Dogs bark. Feed the cat?"]


def test_training_repeats_exactly_and_encodes_once(fit, gold, tmp_path, monkeypatch):
    fit(gold)
    first = (tmp_path / "head" / WEIGHTS).read_bytes()
    monkeypatch.delattr("isdg.parsing.universal.encoder.Encoder.states")
    assert fit(gold, "--seed", 1)[0] == 0  # it replaces its own output
    assert (tmp_path / "head" / WEIGHTS).read_bytes() != first
    assert fit(tmp_path)[0] == 0
    assert (tmp_path / "head" / WEIGHTS).read_bytes() == first
    training = json.loads((tmp_path / "head" / CONFIG).read_text())["training"]
    assert training["sentences"] == {"gold.conllu": 6}


@pytest.mark.parametrize("name", [CONFIG, WEIGHTS])
def test_another_file_is_kept_before_any_training(fit, gold, tmp_path, name):
    (tmp_path / "head").mkdir()
    (tmp_path / "head" / name).write_text("mine")
    status, _, err = fit(gold)
    assert status == 1 and "--overwrite" in err and "Epoch" not in err
    assert [path.read_text() for path in (tmp_path / "head").iterdir()] == ["mine"]


def test_the_head_that_training_starts_from_is_never_replaced(fit, gold, tmp_path, backbone):
    head = save_head(tmp_path / "head", backbone)
    assert "is the input" in fit(gold, "--start", head, "--overwrite", encoder=())[2]


@pytest.mark.parametrize(
    ("contents", "args", "message"),
    [
        ("", [], "has no sentences"),
        ("Plain text.\n", [], "line 1: expected 10 columns"),
        (TREEBANK.replace("NOUN", "NN"), [], '"NN" is not a tag of Universal Dependencies'),
        (TREEBANK.replace("obj", "dobj"), [], '"dobj" is not a relation of Universal'),
        (TREEBANK, ["--start", "universal"], "only its own encoder"),
        (TREEBANK, ["--lr", "0"], "above 0"),
    ],
    ids=["empty", "text", "tags", "relations", "start", "rate"],
)
def test_fit_parser_explains_bad_input(fit, gold, contents, args, message):
    gold.write_text(contents)
    status, _, err = fit(gold, *args)
    assert status == 1 and message in err
