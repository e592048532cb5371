"""`isdg graph` and `isdg report`."""

import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from isdg.evaluation.report.breakdown import breakdowns, question_type
from isdg.evaluation.report.page import excerpt
from isdg.evaluation.runs import Record
from tests.support.builders import write_squad
from tests.support.hub import from_hub
from tests.support.project import sets

MBERT = "google-bert/bert-base-multilingual-cased"
QUESTION = ["# text = Wo?", "1 Wo wo ADV _ _ 0 root _ SpaceAfter=No", "2 ? ? PUNCT _ _ 1 punct _ _"]
CONTEXT = [
    "# text = im Haus",
    "1-2 im _ _ _ _ _ _ _ _",
    "1 in in ADP _ _ 3 case _ _",
    "2 dem der DET _ _ 3 det:poss _ _",
    "3 Haus Haus NOUN _ _ 0 root _ _",
    "3.1 ist sein AUX _ _ _ _ 3:cop _",
    "",
    "# text = Ja",
    "1 Ja ja INTJ _ _ 0 root _ _",
]


@pytest.fixture
def treebank(tmp_path):
    options = ["graph", "--backbone", from_hub(MBERT)]
    for name, lines in (("question", QUESTION), ("context", CONTEXT)):
        rows = (line if line.startswith("#") else line.replace(" ", "\t") for line in lines)
        (tmp_path / f"{name}.conllu").write_text("\n".join(rows) + "\n\n")
        options += [f"--{name}", tmp_path / f"{name}.conllu"]
    return options


def test_the_graph_of_treebank_files(isdg, treebank):
    graph = json.loads(isdg(*treebank, "--tokenization=words", "--json")[1])
    assert graph["tokens"] == ["[CLS]", "Wo", "?", "[SEP]", "in", "dem", "Haus", "Ja", "[SEP]"]
    up = [[2, 1, "punct"], [4, 6, "case"], [5, 6, "det"]]
    across = [[1, 6, "cross-type"], [1, 7, "cross-type"], [6, 7, "cross-sentence"]]
    back = [[j, i, f"R-{name}"] for i, j, name in up] + [[j, i, name] for i, j, name in across]
    assert graph["edges"] == sorted([[i, i, "self"] for i in range(9)] + up + across + back)
    assert graph["paths"] == [
        [0],
        [1],
        [2, "punct", 1],
        [3],
        [4, "case", 6],
        [5, "det", 6],
        [6],
        [7],
        [8],
    ]
    assert isdg(*treebank)[1].splitlines()[4].split() == ["4", "im", "ADP", "case", "5"]


def test_the_graph_of_plain_text_as_svg(isdg, tmp_path):
    options = [
        "graph",
        "--backbone",
        from_hub(MBERT),
        "--question=Who?",
        "--context=A <b> & co. It is Lima.",
    ]
    assert "--lang" in isdg(*options, "--parser=stanza")[2]
    assert isdg(*options, "--lang=en", "--parser=flat", "--svg", tmp_path / "graph.svg")[0] == 0
    parts = [
        (part.get("class"), part.text) for part in ElementTree.parse(tmp_path / "graph.svg").iter()
    ]
    assert (
        " ".join(text for kind, text in parts if kind == "token")
        == "Who ? A < b > & co . It is Lima ."
    )
    kinds = [kind for kind, _ in parts]
    assert [kinds.count(kind) - 1 for kind in ("cross-sentence", "cross-type")] == [
        1,
        2,
    ]  # less the legend
    assert kinds.count("arc") == 10


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_keeps_text_as_text(project):
    markup = '<script>alert("x")</script> {{ 7 * 7 }} &amp;'
    rows = [(markup, markup, markup, None), ("rtl", "أين تقع ليما؟", "Lima تقع في غرب بيرو", None)]
    files = sets(numbers=project.data, odd=write_squad(project.folder / "odd.json", rows))
    run = project.run("test", f"--data.test={files}", "--attention_batches=1")
    assert project.isdg("report", project.root)[1].strip() == str(run / "report.html")
    page = Page(run / "report.html")
    assert page.text.count(markup) == 3
    assert not {"script", "link", "iframe"} & {tag for tag, _ in page.tags}
    assert [values["src"][:15] for _, values in page.tags if "src" in values] == [
        "data:image/png;"
    ] * 2
    assert sum(values.get("dir") == "rtl" for _, values in page.tags) == 2
    assert "no results.json" in project.isdg("report", project.folder)[2]


def record(question="Q?", context="a b c d", gold=("b c", 2), span=(4, 7), f1=0.5):
    asked = {"id": "id", "question": question, "context": context, "gold": [gold]}
    answer = {"text": context[slice(*span)], "start": span[0], "end": span[1], "score": 0.5}
    return Record(**asked, **answer, no_answer=0, exact_match=0, f1=f1)


def test_gold_and_predicted_spans_are_marked_where_they_overlap():
    assert excerpt(record()) == [
        ("a ", ""),
        ("b ", "gold"),
        ("c", "gold predicted"),
        (" d", "predicted"),
    ]
    long = excerpt(record(context="a b c d" + "x" * 999))
    assert long[-1] == ("x" * 160 + " … ", "")


def test_f1_is_broken_down():
    records = [
        record("Who is it?", f1=1),
        record("To whom?", f1=0),
        record("Name it", "北京是首都" * 30, ("北京是", 0)),
    ]
    assert breakdowns(records, "en") == {
        "Question type": [("who", 2, 50), ("other", 1, 50)],
        "Answer length, words": [("2", 2, 50), ("3–4", 1, 50)],
        "Context length, words": [("0–50", 2, 50), ("101–200", 1, 50)],
    }


@pytest.mark.parametrize(
    ("question", "lang", "kind"),
    [
        ("How many legs has a bee?", "en", "how many"),
        ("In what year did it end?", "en", "when"),
        ("What happens when it rains?", "en", "what or which"),
        ("Wie viele Beine?", "de", "how many"),
        ("¿Por qué llueve?", "es", "why"),
        ("Когда это было?", "ru", "when"),
        ("수도는 어디인가요?", "ko", "where"),
        ("天空为什么是蓝色的？", "zh-hans", "why"),
        ("Nani?", "sw", "other"),
    ],
)
def test_question_types(question, lang, kind):
    assert question_type(question, lang) == kind
