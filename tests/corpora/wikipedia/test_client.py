"""The API client on a loopback server, and the dump that stands in for it."""

import gzip
import json
import shutil
import time
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest

from isdg.commands.wikipedia import DEFAULT_API
from isdg.core.errors import IsdgError
from isdg.corpora import fetching
from isdg.corpora.wikipedia import api as client
from isdg.corpora.wikipedia.api import ApiWiki
from isdg.corpora.wikipedia.dump import DumpWiki
from isdg.corpora.wikipedia.pages import Page
from tests.support.toy_wiki import ARCHIVE, PAGES, api_error, page, serving, write_dump

TOWER = Page(
    "Nebelturm (Skarv)", redirects=("Glockenturm Skarv", "Skarvturm (Bauwerk)", "Turm von Skarv")
)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waits = []
    for module in (client, fetching):
        monkeypatch.setattr(module, "sleep", waits.append)
    return waits


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def api(server):
    with closing(ApiWiki(server.address, "contact@example.org")) as wiki:
        yield wiki


@pytest.fixture(params=["api", "dump"])
def wiki(request, tmp_path):
    if request.param == "api":
        yield request.getfixturevalue("api")
    else:
        with closing(DumpWiki([("xx", write_dump(tmp_path / "dump.jsonl"))])) as wiki:
            yield wiki


def from_dump(path, title):
    with closing(DumpWiki([("de", path)])) as wiki:
        return wiki.texts("de", [title])[title]


def test_titles_lead_through_normalisation_and_redirects(wiki):
    found = wiki.pages("de", ["nebelturm_(Skarv)", "Turm  von Skarv", "spiegelweiher"])
    assert list(found.values()) == [TOWER, TOWER, Page("Federsee", redirects=("Spiegelsee",))]


def test_what_is_no_article_is_named(wiki):
    faults = {
        "Wolkenmühle": "missing",
        "Anker": "disambiguation",
        "Hin": "redirect-loop",
        "Glasglocke": "section",
        "Salzbahn#Bau": "section",
        "Salzbahn|Federsee": "invalid",
        "a<b": "invalid",
        " ": "invalid",
        "ü" * 200: "invalid",
        "Nebelturm (Skarv)": None,
    }
    assert {title: page.fault for title, page in wiki.pages("de", faults).items()} == faults


def test_language_links(wiki):
    found = wiki.pages(
        "en", ["Skarv beacon", "Feather Lake", "Argentia", "Argentia of Skarv Sound"], to="de"
    )
    assert [page.link for page in found.values()] == [
        TOWER.title,
        "Spiegelsee",
        "Silberkraut",
        None,
    ]


def test_texts_and_archives(wiki):
    assert wiki.texts("de", ["Moorziege", "Gelöscht", "Federsee"]) == {
        "Moorziege": "EINLEITUNG: Eine Ziege.\nSie frisst Moos.",
        "Gelöscht": "",
        "Federsee": "EINLEITUNG: Ein See.\nBlaue Karpfen laichen im Federsee.",
    }
    assert wiki.archive("de", ARCHIVE) == {page["title"]: page["wikitext"] for page in PAGES[:2]}
    assert list(wiki.archive("de", f"{ARCHIVE}/Mai")) == [f"{ARCHIVE}/2019/05"]
    assert wiki.archive("de", "Wikipedia:Nichts") == {}


def test_titles_that_only_the_server_can_judge(api):
    found = api.pages("de", ["wikt:Turm", "A%20B", f"{ARCHIVE}/2019/05"])
    assert {page.fault for page in found.values()} == {"invalid"}
    assert api.pages("de", ["Her"])["Her"].fault == "redirect-loop"  # a reply without pages
    assert len(api.archive("de", "WP:Hauptseite")) == 2


def test_batches_respect_the_limits_on_titles_and_on_the_address(api, server):
    assert len(api.pages("de", [f"Stein {number}" for number in range(120)])) == 120
    assert [asked["titles"].count("|") + 1 for asked in server.requests] == [50, 50, 20]
    long = api.pages("de", [f"{'石' * 80}{number}" for number in range(30)])
    assert {page.fault for page in long.values()} == {"missing"}


def test_the_user_agent_says_who_asks(api, server):
    api.pages("de", ["Salzbahn"])
    (agent,) = server.agents
    assert agent.startswith("isdg-bot/") and "contact@example.org" in agent
    odd = client.user_agent(server.address, "https://example.org/Benutzer:Möwe\r\nX: 1")
    assert odd.isascii() and odd.isprintable()
    api._session.headers["User-Agent"] = ""
    with pytest.raises(IsdgError, match=r"403.*--contact"):
        api.pages("de", ["Moorziege"])


def test_only_ones_own_machine_is_asked_without_a_contact():
    assert DEFAULT_API == "https://{lang}.wikipedia.org/w/api.php"
    with pytest.raises(IsdgError, match="--contact"):
        client.user_agent(DEFAULT_API, " ")  # builds a string and sends nothing
    assert "@" not in client.user_agent("http://127.0.0.1/api.php", None)
    with pytest.raises(IsdgError, match="--api"):
        client.user_agent("api.php", None)


@pytest.mark.parametrize("contact", ["me", "Benutzer:Möwe", "me@home", "example.org", "https://"])
def test_a_contact_must_be_an_address(contact):
    with pytest.raises(IsdgError, match="--contact your e-mail address"):
        client.user_agent(DEFAULT_API, contact)


def test_requests_to_another_machine_stay_under_200_a_minute(api, server, waits, monkeypatch):
    monkeypatch.setattr(client, "_OWN_MACHINE", set())  # so the loopback server counts as one
    start = time.monotonic()
    monkeypatch.setattr(client, "monotonic", lambda: start + sum(waits))
    api.texts("de", ["Salzbahn", "Federsee"])
    api.texts("en", ["Argentia", "Wren"])
    assert len(server.requests) == 4 and waits == pytest.approx([0, 1 / 3, 1 / 3, 1 / 3])


@pytest.mark.parametrize(
    ("trouble", "wait"),
    [
        (api_error("maxlag", Retry_After="7"), 7),
        (api_error("ratelimited"), 5),
        ((429, {"Retry-After": "120"}, "Slow down"), 120),
        ((503, {}, "Busy"), 5),
        (("break off", {}, ""), 5),
        ((429, {"Retry-After": "Wed, 01 May 2019 10:01:30 GMT"}, ""), 5),
        ((429, {"Retry-After": "soon"}, ""), 5),
        (("hang up", {}, ""), 5),
    ],
)
def test_a_busy_server_is_waited_for_even_while_continuing(api, server, waits, trouble, wait):
    server.troubles = {2: trouble}
    assert api.pages("de", [TOWER.title]) == {TOWER.title: TOWER}
    assert waits == [wait]
    assert server.requests[1] == server.requests[2] and "rdcontinue" in server.requests[1]


@pytest.mark.parametrize("trouble", [api_error("maxlag"), (503, {}, "")], ids=["maxlag", "503"])
def test_retries_end(api, server, waits, trouble):
    server.troubles = dict.fromkeys(range(100), trouble)
    with pytest.raises(IsdgError, match=r"keeps failing.*(maxlag|503).*kept"):
        api.pages("de", ["Salzbahn"])
    assert waits == [5, 10, 20, 40, 80, 160]


def test_a_silent_server_times_out(api, server, monkeypatch):
    monkeypatch.setattr(client, "_TIMEOUT", 0.01)
    server.troubles = dict.fromkeys(range(100), ("silence", {}, ""))
    with pytest.raises(IsdgError, match="timed out"):
        api.pages("de", ["Salzbahn"])


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        (api_error("readapidenied"), "readapidenied.*about readapidenied"),
        ((200, {}, "<html>\x1b[2JLog in</html>"), r"not the API's JSON.*\\x1b"),
        ((200, {}, {"hello": 1}), "not the API's JSON"),
        ((200, {}, {"query": {"pages": {"1": {"title": "Salzbahn"}}}}), "not laid out"),
        ((200, {}, {"continue": {"rdcontinue": "2", "continue": "||"}}), "circle"),
        ((404, {}, ""), "404.*--api"),
        ((429, {"Retry-After": "3600"}, ""), "3,600 s"),
    ],
)
def test_a_failure_is_explained_and_no_part_of_it_cached(api, server, waits, trouble, message):
    server.troubles = {2: trouble}
    with pytest.raises(IsdgError, match=message):
        api.pages("de", [TOWER.title])
    assert waits == []
    assert api.pages("de", [TOWER.title]) == {TOWER.title: TOWER}


def test_a_wiki_without_extracts_is_refused(api, server):
    server.extracts = False
    with pytest.raises(IsdgError, match="TextExtracts"):
        api.texts("de", ["Salzbahn"])


def test_the_cache_is_by_title_and_by_wiki(api, server):
    api.pages("de", ["Salzbahn", "Argentia"])
    assert api.pages("de", ["Argentia", "Moorziege"])["Argentia"].fault == "missing"
    assert server.requests[-1]["titles"] == "Moorziege"
    assert api.pages("en", ["Argentia"])["Argentia"].fault is None


def test_what_is_damaged_in_the_cache_is_fetched_again(api, server, cache):
    expected = api.texts("de", ["Salzbahn"])
    (cache / "wikipedia/v1").mkdir()
    for file in (cache / "wikipedia/v1/answers.sqlite", *cache.rglob("*.chunk")):
        file.write_text("damaged" * 100)
    assert api.texts("de", ["Salzbahn"]) == expected and len(server.requests) == 2


def test_what_came_before_a_failure_is_kept(api, server):
    titles = [f"Stein {number}" for number in range(40)]
    server.troubles = {36: (404, {}, "")}
    with pytest.raises(IsdgError, match="404"):
        api.texts("de", titles)
    assert list(api.texts("de", titles)) == titles and len(server.requests) == 41


def test_format_1_of_the_cache_still_opens(cache, monkeypatch):
    """The fixture is never to be regenerated: it stands for the caches that users have."""
    shutil.copytree(Path(__file__).parents[2] / "fixtures" / "wikipedia-v1", cache)
    monkeypatch.delattr(ApiWiki, "_query")
    wiki = ApiWiki("https://wiki.invalid/{lang}/api.php", "contact@example.org")
    found = wiki.pages("de", ["Turm von Skarv", "Anker"])
    assert list(found.values()) == [TOWER, Page("Anker", "disambiguation")]
    assert wiki.pages("en", ["Argentia"], to="de")["Argentia"].link == "Silberkraut"
    assert wiki.texts("de", ["Moorziege"])["Moorziege"].endswith("Sie frisst Moos.")
    assert wiki.archive("de", ARCHIVE) == {page["title"]: page["wikitext"] for page in PAGES[:2]}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_usual_dump_with_bom_crlf_and_no_last_newline(tmp_path, pack):
    lines = ['{"id": 1, "title": "Öl", "text": "eins"}', "", '{"title": "Tee", "text": "zwei"}']
    path = tmp_path / "dump"
    path.write_bytes(pack("\r\n".join(lines).encode("utf-8-sig")))
    assert (from_dump(path, "Öl"), from_dump(path, "Tee")) == ("eins", "zwei")


def test_a_changed_dump_is_indexed_again(tmp_path):
    path = write_dump(tmp_path / "dump", [page("de", "Tee", "alt")])
    assert from_dump(path, "Tee") == "alt"
    write_dump(path, [page("de", "Öl", "x"), page("de", "Tee", "neu"), page("de", "Tee", "spät")])
    assert from_dump(path, "Tee") == "neu"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"title": "A", ', "not a JSON object"),
        (b'{"text": "A"}', 'no "title"'),
        (b'{"title": "A", "redirect": true}', '"redirect" that is not a string'),
        (b'{"title": "A", "links": {"de": 1}}', '"links"'),
        (b'{"title": "A", "disambiguation": "no"}', "neither true nor false"),
        (b'{"title": "\xd6l"}', "UTF-8"),
        (b'{"title": "\\ud800"}', "UTF-8"),
    ],
)
def test_a_bad_line_is_named(tmp_path, cache, line, message):
    (tmp_path / "dump").write_bytes(b'{"title": "Tee"}\n' + line)
    with pytest.raises(IsdgError, match=f"dump: line 2 .*{message}"):
        from_dump(tmp_path / "dump", "Tee")
    assert not list(cache.glob("wikipedia/*/dumps/*"))


def test_a_cut_gzip_file_is_named(tmp_path):
    (tmp_path / "dump").write_bytes(gzip.compress(json.dumps(PAGES[0]).encode())[:-20])
    with pytest.raises(IsdgError, match="cut short"):
        from_dump(tmp_path / "dump", "Tee")


def test_a_dump_is_not_held_in_memory(tmp_path):
    path = write_dump(tmp_path / "dump", [page("de", f"S{n}", "x" * 20_000) for n in range(300)])
    tracemalloc.start()
    try:
        assert len(from_dump(path, "S299")) == 20_000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 10
    finally:
        tracemalloc.stop()
