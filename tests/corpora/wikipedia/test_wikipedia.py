"""Both approaches, from the command line to files that the corpus reader opens."""

import json
import shutil

import pytest

from isdg.corpora import fetching, read_corpus
from isdg.corpora.wikipedia.pages import Page, paragraphs
from isdg.corpora.wikipedia.questions import choose_article
from tests.support.toy_wiki import ARCHIVE, PAGES, api_error, page, serving, write_dump

FERRY = "<Query> carried sheep across the strait?"
BELL = "the <Query> warns ships with a bell of glass?"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(fetching, "sleep", lambda seconds: None)
    with serving() as server:
        yield server


@pytest.fixture
def dump(tmp_path):
    return ["--dump", write_dump(tmp_path / "dump.jsonl")]


@pytest.fixture(params=["api", "dump"])
def source(request):
    if request.param == "api":
        return ["--api", request.getfixturevalue("server").address]
    return request.getfixturevalue("dump")


@pytest.fixture
def did_you_know(isdg, tmp_path):
    def run(*flags, out="out", archive=ARCHIVE):
        command = ["did-you-know", "--lang", "de", "--archive", archive, tmp_path / out]
        return isdg("wikipedia", *command, "--json", *flags)

    return run


@pytest.fixture
def links(isdg, tmp_path, monkeypatch):
    class Translator:
        def __init__(self, model, source, target, *, device, batch_size, beams):
            run.settings = device, batch_size, beams
            self.mark = f"{model} {source}-{target}"

        def translate(self, texts):
            return [f"{text} [{self.mark}]." for text in texts]

    monkeypatch.setattr("isdg.commands.wikipedia.Translator", Translator)

    def run(rows, *flags, out="out"):
        file = write_questions(tmp_path / "en", "train", rows)
        command = ["links", file, "--lang", "en", "--to", "de", "--model", "m", tmp_path / out]
        return isdg("wikipedia", *command, "--json", *flags)

    return run


def write_questions(folder, split, rows):
    folder.mkdir(exist_ok=True)
    write_dump(folder / f"{split}_doc.json", [[{"document": "text"}] for _ in rows])
    return write_dump(folder / f"{split}.txt", [{"question": q, "answers": a} for q, a in rows])


def written(folder):
    return read_corpus(folder / "train.txt").examples


def answers(example):
    return [gold.text for gold in example.answers]


def test_did_you_know(did_you_know, source, tmp_path):
    status, out, _ = did_you_know(*source)
    assert status == 0
    assert json.loads(out) == {
        "found": 9,
        "written": 4,
        "dropped": {
            "article-missing": 1,
            "article-disambiguation": 1,
            "several-links": 1,
            "duplicate": 1,
            "article-too-short": 1,
        },
        "articles": 4,
        "answer_in_article": 3,
        "article_retrieved": 4,
        "subsets": {},
    }
    tower, lake, _, goat = written(tmp_path / "out")
    assert tower.question == "Der <Query> warnt Schiffe mit einer gläsernen Glocke."
    assert answers(tower) == ["Nebelturm", "Glockenturm Skarv", "Skarvturm", "Turm von Skarv"]
    assert answers(lake) == ["Spiegelweiher", "Federsee", "Spiegelsee"]
    assert answers(goat) == ["Moorziegen", "Moorziege"]
    assert (tower.lang, tower.sources[0], lake.sources[0]) == (
        "de",
        "Nebelturm (Skarv)",
        "Federsee",
    )
    assert tower.contexts[0].splitlines() == [
        "Der Nebelturm warnt Schiffe, seit er eine gläserne Glocke hat.",
        "Er ist aus Treibholz.",
    ]
    assert not any("EINLEITUNG" in text for text in tower.contexts)


def test_a_broken_run_resumes_without_asking_again(did_you_know, server, tmp_path, monkeypatch):
    did_you_know("--api", server.address, out="whole")
    whole = list(server.requests)
    monkeypatch.setenv("ISDG_CACHE", str(tmp_path / "second"))
    server.requests.clear()
    server.troubles = {2: api_error("maxlag"), len(whole): (403, {}, "")}
    status, out, err = did_you_know("--api", server.address)
    assert (status, out) == (1, "") and "403" in err and not (tmp_path / "out").exists()
    server.requests, server.troubles = [], {}
    assert did_you_know("--api", server.address)[0] == 0
    assert server.requests == whole[-2:]
    assert written(tmp_path / "out") == written(tmp_path / "whole")


def test_the_gold_variant_and_required_answers(did_you_know, dump, tmp_path):
    plain = json.loads(did_you_know(*dump, "--top", 1)[1])
    gold = json.loads(did_you_know(*dump, "--top", 1, "--force-gold", out="gold")[1])
    assert (plain["article_retrieved"], gold["article_retrieved"]) == (3, 4)
    assert written(tmp_path / "gold")[-1].contexts == ("Sie frisst Moos.",)
    strict = json.loads(did_you_know(*dump, "--require-answer", out="strict")[1])
    assert (strict["written"], strict["dropped"]["answer-not-in-article"]) == (3, 1)


def test_ten_documents_and_nested_seeded_subsets(did_you_know, tmp_path):
    hooks = "\n".join(f"* Der [[Fels {n}]] trägt das Zeichen z{n}." for n in range(30))
    rocks = [page("de", f"Fels {n}", "Ein Fels.", f"Er trägt z{n}.") for n in range(30)]
    dump = write_dump(tmp_path / "rocks", [page("de", ARCHIVE, wikitext=hooks), *rocks])

    def subsets(out, seed, *sizes):
        did_you_know("--dump", dump, "--seed", seed, "--subsets", *sizes, out=out)
        return [{e.question for e in written(tmp_path / out / str(size))} for size in sizes]

    small, large = subsets("a", 0, 5, 12)
    assert (len(small), len(large)) == (5, 12) and small < large
    assert subsets("b", 0, 12) == [large] != subsets("c", 1, 12)
    examples = written(tmp_path / "a")
    assert [(e.sources[0], len(e.contexts)) for e in examples] == [(r["title"], 10) for r in rocks]
    _, out, err = did_you_know("--dump", dump, "--subsets", 31)
    assert json.loads(out)["subsets"] == {} and "no subset of 31" in err


def test_held_out_questions_are_excluded(did_you_know, dump, tmp_path):
    rows = [
        ("... dass der <Query> (Bild) warnt Schiffe mit einer gläsernen Glocke?", ["Anderer"]),
        ("Die <Query> fuhr einst mit Segeln statt Kohle.", ["Salzbahn"]),
        ("Im <Query> darf niemand baden.", ["Federsee"]),
    ]
    _, out, _ = did_you_know(*dump, "--exclude", write_questions(tmp_path / "de", "dev", rows))
    assert json.loads(out)["dropped"]["excluded"] == 3
    assert [answers(e)[0] for e in written(tmp_path / "out")] == ["Spiegelweiher", "Moorziegen"]


def test_hooks_that_give_nothing_to_ask_end_in_a_message(did_you_know, tmp_path):
    hooks = "* Siehe [[Salzbahn]]\n* Die [[Salzbahn|Bahn]] heißt bis heute Salzbahn."
    dump = write_dump(tmp_path / "dump", [page("de", ARCHIVE, wikitext=hooks), *PAGES[3:]])
    status, _, err = did_you_know("--dump", dump)
    assert status == 1 and "1 too-short, 1 answer-in-question" in err
    assert 'starts with "Nichts"' in did_you_know("--dump", dump, archive="Nichts")[2]


def test_nothing_is_overwritten_unasked_and_an_input_never(did_you_know, links, dump, tmp_path):
    assert did_you_know(*dump)[0] == 0
    assert "--overwrite" in did_you_know(*dump, "--top", 1)[2]
    assert did_you_know(*dump, "--top", 1, "--overwrite")[0] == 0
    status, _, err = links([(BELL, ["Fog Tower"])], *dump, "--overwrite", out="en")
    assert status == 1 and "part of the input" in err
    assert written(tmp_path / "en")[0].question == BELL


def test_the_summary_for_a_terminal(isdg, dump, tmp_path):
    command = ["did-you-know", "--lang", "de", "--archive", ARCHIVE, tmp_path / "out"]
    _, out, _ = isdg("wikipedia", *command, *dump)
    assert "wrote 4 of 9 questions" in out and "dropped 1: duplicate" in out


def test_links(links, source, tmp_path):
    rows = [
        (BELL, ["Skarv beacon", "Fog Tower", "Wren"]),
        ("blue carp spawn in <Query>?", ["Feather Lake"]),
        ("<Query> rings in fog?", ["Glass bell"]),
        ("<Query> serves kelp soup?", ["Anchor Inn"]),
        ("<Query> sank twice?", ["Wren"]),
        ("<Query> sank twice?", ["Nowhere"]),
    ]
    flags = "--device", "cpu", "--batch-size", 3, "--beams", 2
    assert json.loads(links(rows, *source, *flags)[1])["dropped"] == {
        "target-section": 1,
        "target-disambiguation": 1,
        "article-disambiguation": 1,
        "article-missing": 1,
    }
    tower, lake = written(tmp_path / "out")
    assert (tower.question, tower.lang) == (f"{BELL} [m en-de].", "de")
    assert links.settings == ("cpu", 3, 2)
    assert answers(tower)[0] == "Nebelturm"
    assert answers(lake) == ["Federsee", "Feather Lake [m en-de]", "Feather Lake"]
    assert set(lake.sources) == {"Federsee", "Nebelturm (Skarv)"}


@pytest.mark.parametrize(
    ("question", "aliases", "reason"),
    [
        (FERRY, ["Argentia", "Skarv", "Argentia of Skarv Sound"], "no-language-link"),
        (FERRY, ["Argentia of Skarv Sound", "Argentia"], "no-language-link"),
        (FERRY, ["Argentia", "Argentia of the Narrows"], "short-alias-only"),
        ("<Query> burned peat in her boilers?", ["Argentia", "Ferry Nine"], "unrelated-article"),
    ],
)
def test_a_ferry_never_gets_the_article_of_the_plant_it_is_named_for(
    links, source, tmp_path, question, aliases, reason
):
    """Figure 5.1. The plant's article even has the words of `FERRY`."""
    _, out, _ = links([(question, aliases), (BELL, ["Fog Tower"])], *source)
    assert json.loads(out)["dropped"] == {reason: 1}
    assert [example.sources for example in written(tmp_path / "out")] == [("Nebelturm (Skarv)",)]


@pytest.mark.parametrize(
    ("leads", "chosen"),
    [
        ({"Tower": "tower", "Old Skarv Tower": None}, "tower"),  # its lead has the longer name
        ({"Tower": "tower", "Tower of Skarv": "tower"}, "tower"),
        ({"Tower": "tower", "The Silent Watcher": "novel"}, "tower"),
        ({"Tower": "tower", "Beacon": "twin"}, "ambiguous-article"),
        ({"Tower": "tower", "Tower Bay": "bay"}, "ambiguous-article"),
    ],
)
def test_choosing_among_the_articles_of_aliases(leads, chosen):
    texts = {
        "tower": "The Old Skarv Tower.\nIt warned ships with glass bells.",
        "twin": "A beacon that warned ships with glass bells.",
        "novel": "A novel about ships.",
        "bay": "A bay where a bell warns ships.",
    }
    pages = {name: Page(to) if to else Page(name, "missing") for name, to in leads.items()}
    found = choose_article("<Query> warned ships with glass bells?", pages, texts, "en", 0.25)
    assert found in (chosen, Page(chosen))


def test_dumps_that_name_no_language(links, tmp_path):
    en = write_dump(tmp_path / "a", [{"title": "Fog Tower", "links": {"de": "Nebelturm"}}])
    de = write_dump(tmp_path / "b", [{"title": "Nebelturm", "text": "Eins.\n\nZwei."}])
    rows = [(BELL, ["Fog Tower"])]
    assert "--dump de=FILE" in links(rows, "--dump", en, de)[2]
    assert "unrelated-article" in links(rows, "--dump", en, f"de={de}")[2]
    assert links(rows, "--dump", en, f"de={de}", "--min-overlap", 0)[0] == 0
    assert written(tmp_path / "out")[0].contexts == ("Zwei.",)


def test_links_need_an_address_for_each_language(links, server):
    status, _, err = links([(BELL, ["Fog Tower"])], "--api", server.address.format(lang="en"))
    assert status == 1 and "{lang}" in err and not server.requests


def test_a_title_line_is_not_the_first_paragraph():
    assert paragraphs("Tee\r\n\r\nEins.\r\n=== Anbau ===\r\nZwei.", "Tee") == ["Eins.", "Zwei."]


@pytest.mark.parametrize(("code", "lang"), [("simple", "en"), ("zh-yue", "yue"), ("nds-nl", "nds")])
def test_a_wiki_code_becomes_a_language(did_you_know, tmp_path, code, lang):
    dump = write_dump(tmp_path / "d", [p | {"lang": code} for p in PAGES if p["lang"] == "de"])
    assert did_you_know("--dump", dump, "--lang", code)[0] == 0
    assert [example.lang for example in written(tmp_path / "out")] == [lang] * 4


def test_links_from_a_wiki_whose_code_is_no_language(links, tmp_path):
    dump = write_dump(
        tmp_path / "d", [p | {"lang": "simple"} if p["lang"] == "en" else p for p in PAGES]
    )
    assert links([(BELL, ["Fog Tower"])], "--dump", dump, "--lang", "simple")[0] == 0
    assert written(tmp_path / "out")[0].question == f"{BELL} [m en-de]."


def test_an_unknown_wiki_code_is_refused_before_any_request(did_you_know, server):
    status, _, err = did_you_know("--api", server.address, "--lang", "de-formal")
    assert status == 1 and "not a language code" in err and not server.requests


def test_subsets_add_up_and_stale_ones_are_named(did_you_know, dump, tmp_path):
    _, out, err = did_you_know(*dump, "--subsets", 1, "--subsets", 2)
    assert list(json.loads(out)["subsets"]) == ["1", "2"] and "earlier" not in err
    err = did_you_know(*dump, "--subsets", 1, "--top", 1, "--overwrite")[2]
    assert err.count("earlier run") == 1 and f"{tmp_path / 'out/2'} is a subset" in err
    assert len(written(tmp_path / "out/2")) == 2


def test_an_earlier_subset_may_not_keep_an_excluded_question(did_you_know, dump, tmp_path):
    did_you_know(*dump, "--subsets", 1)
    before = written(tmp_path / "out")
    held_out = shutil.copytree(tmp_path / "out/1", tmp_path / "dev")
    status, _, err = did_you_know(*dump, "--exclude", held_out, "--overwrite")
    assert status == 1 and "questions that this run leaves out" in err
    assert written(tmp_path / "out") == before
    assert did_you_know(*dump, "--exclude", held_out, "--overwrite", "--subsets", 1)[0] == 0
