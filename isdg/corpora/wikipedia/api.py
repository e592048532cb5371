"""A client of MediaWiki's Action API that says who it is, paces itself and caches replies."""

import logging
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from importlib import metadata
from string import punctuation
from time import monotonic, sleep
from typing import Any
from urllib.parse import quote, quote_plus, unquote, urlsplit

import requests

from isdg.core.batches import sized_batches
from isdg.core.display import quoted
from isdg.core.errors import IsdgError
from isdg.core.files import cache_folder
from isdg.core.progress import progress
from isdg.core.store import JsonStore, sqlite_rows, unpack_json
from isdg.corpora.fetching import BusyError, with_retries
from isdg.corpora.wikipedia.pages import Page, Wiki, tidy_title

log = logging.getLogger(__name__)

# Wikimedia allows 200 requests a minute, over all its wikis, to a client that gives an e-mail or
# web address, and 10 to any other.
_SECONDS_BETWEEN_REQUESTS = 60 / 180
_CONTACT = re.compile(r"[^\s@]+@[^\s@]+\.\w{2,}|https?://[^\s/]+\.\w{2,}")
_OWN_MACHINE = {"localhost", "127.0.0.1", "::1"}
_PAUSES = (5, 10, 20, 40, 80, 160)
_TIMEOUT = 60.0
_BUSY_CODES = ("maxlag", "ratelimited", "readonly", "internal_api_error")
_CHECK = "Check that --api is the address of an api.php, and --lang one of its languages."

_MAX_TITLES = 50
_FULL_BATCH_LENGTH = 5200  # servers refuse an address of more than about 8,000 characters
_TITLES_IN_A_FILE = 32

_ALWAYS = {"action": "query", "format": "json", "formatversion": "2", "maxlag": "5"}
_FOLLOW = {"redirects": "1", "converttitles": "1"}
_REDIRECTS = {"prop": "pageprops|redirects", "rdprop": "title|fragment", "rdlimit": "max"}
_LINKS = {"prop": "pageprops|langlinks", "lllimit": "max"}
_EXTRACT = {"prop": "extracts", "explaintext": "1", "exsectionformat": "wiki"}
_WIKITEXT = {"prop": "revisions", "rvprop": "content", "rvslots": "main"}


class _Reply:
    """The joined parts of a reply. `steps` are its normalisations and redirects, by origin."""

    def __init__(self, parts: Iterable[Mapping[str, Any]]) -> None:
        self.pages: dict[str, dict[str, Any]] = {}
        self.steps: dict[str, dict[str, Any]] = {}
        for part in parts:
            for kind in ("normalized", "converted", "redirects"):
                for step in part.get(kind, ()):
                    origin = unquote(step["from"]) if step.get("fromencoded") else step["from"]
                    self.steps[origin] = step
            for page in part.get("pages", ()):
                known = self.pages.setdefault(page["title"], {})
                for key, value in page.items():
                    known[key] = known.get(key, []) + value if isinstance(value, list) else value

    def follow(self, title: str) -> Page:
        passed, section = set(), False
        while step := self.steps.get(title):
            if title in passed:
                return Page(title, "redirect-loop")
            if "tointerwiki" in step:
                return Page(title, "invalid")
            passed.add(title)
            title, section = step["to"], section or bool(step.get("tofragment"))
        page = self.pages.get(title, {})  # another wiki's title gets no page at all
        if page.get("ns") != 0:
            return Page(title, "invalid")
        if page.get("missing"):
            return Page(title, "missing")
        if "disambiguation" in page.get("pageprops", ()):
            return Page(title, "disambiguation")
        if section:
            return Page(title, "section")
        redirects = {one["title"] for one in page.get("redirects", ()) if not one.get("fragment")}
        link = next((one["title"] for one in page.get("langlinks", ())), None)
        return Page(title, None, tuple(sorted(redirects)), link)


class ApiWiki(Wiki):
    """A wiki whose api.php is at `address`, with `{lang}` in the place of the language."""

    def __init__(self, address: str, contact: str | None = None) -> None:
        self._address = address
        self._session = requests.Session()
        self._session.headers["User-Agent"] = user_agent(address, contact)
        self._next_request = monotonic()
        self._warned: set[str] = set()

    def close(self) -> None:
        self._session.close()

    def _pages(self, lang: str, titles: list[str], to: str | None) -> dict[str, Page]:
        wanted = (_LINKS | {"lllang": to}) if to else (_REDIRECTS | {"rdnamespace": "0"})

        def fetch(url: str, batch: list[str]) -> dict[str, Any]:
            reply = self._ask(url, batch, _FOLLOW | wanted | {"ppprop": "disambiguation"})
            return {title: asdict(reply.follow(title)) for title in batch}

        found = self._cached(lang, f"links to {to}" if to else "titles", titles, fetch, _MAX_TITLES)
        return {
            title: Page(page["title"], page["fault"], tuple(page["redirects"]), page["link"])
            for title, page in found.items()
        }

    def texts(self, lang: str, titles: Iterable[str]) -> dict[str, str]:
        return self._cached(lang, "articles", titles, self._fetch_text)

    def archive(self, lang: str, prefix: str) -> dict[str, str]:
        titles = self._cached(lang, "listings", [prefix], self._fetch_listing).get(prefix, [])
        found = self._cached(lang, "archive pages", titles, self._fetch_wikitext)
        return dict(sorted(page for page in found.values() if page))

    def _fetch_text(self, url: str, batch: list[str]) -> dict[str, Any]:
        pages = self._ask(url, batch, _FOLLOW | _EXTRACT).pages.values()
        page = next((page for page in pages if not page.get("missing")), {"extract": ""})
        if "extract" not in page:
            raise IsdgError(
                f"{url} gives no plain text for {quoted(batch[0])}. "
                "The wiki needs the TextExtracts extension; without it, use --dump."
            )
        return {batch[0]: page["extract"]}

    def _fetch_listing(self, url: str, batch: list[str]) -> dict[str, Any]:
        """List the titles with a prefix. `allpages` needs the number of its namespace first."""
        titles: list[str] = []
        for title, page in self._ask(url, [tidy_title(batch[0])], {}).pages.items():
            if (namespace := page.get("ns", -1)) >= 0:
                wanted = {"list": "allpages", "aplimit": "max", "apnamespace": str(namespace)}
                wanted["apprefix"] = title.partition(":")[2] if namespace else title
                for part in self._query(url, wanted):
                    titles += [listed["title"] for listed in part.get("allpages", ())]
        return {batch[0]: titles} if titles else {}

    def _fetch_wikitext(self, url: str, batch: list[str]) -> dict[str, Any]:
        for title, page in self._ask(url, batch, _FOLLOW | _WIKITEXT).pages.items():
            for revision in page.get("revisions", ()):
                return {batch[0]: [title, revision["slots"]["main"].get("content", "")]}
        return {batch[0]: None}

    def _cached(
        self,
        lang: str,
        kind: str,
        titles: Iterable[str],
        fetch: Callable[[str, list[str]], dict[str, Any]],
        size: int = 1,
    ) -> dict[str, Any]:
        """Return a value for each title, and fetch the uncached ones `size` titles at a time."""
        url, distinct = self._address.replace("{lang}", lang), list(dict.fromkeys(titles))
        store = JsonStore("wikipedia/v2", f"{url} {kind}")
        found = _format_1_values(f"{url} {kind}", distinct) | store.read(distinct)
        missing = [title for title in distinct if title not in found]
        batches = sized_batches(missing, _length_in_address, _FULL_BATCH_LENGTH, most=size)
        unsaved: dict[str, Any] = {}
        try:
            with progress(f"Fetching {kind} ({lang})", total=len(missing), unit="titles") as done:
                for batch in batches:
                    unsaved |= (fresh := fetch(url, batch))
                    found |= fresh
                    if len(unsaved) >= _TITLES_IN_A_FILE:
                        store.write(unsaved)
                        unsaved.clear()
                    done.update(len(batch))
        except (AttributeError, KeyError, TypeError) as error:
            raise IsdgError(
                f"{url}: the reply about {quoted(batch[0])} is not laid out as "
                "the API documents. The wiki needs MediaWiki 1.32 or later."
            ) from error
        finally:
            store.write(unsaved)
        return {title: found[title] for title in distinct if title in found}

    def _ask(self, url: str, titles: list[str], wanted: Mapping[str, str]) -> _Reply:
        return _Reply(self._query(url, {**wanted, "titles": "|".join(titles)}))

    def _query(self, url: str, parameters: Mapping[str, str]) -> Iterator[dict[str, Any]]:
        """Yield the `query` object of each reply, until the server has nothing to continue."""
        onward: dict[str, Any] = {}
        seen = []
        while onward not in seen:
            seen.append(onward)
            request = partial(self._get, url, {**_ALWAYS, **parameters, **onward})
            reply = with_retries(request, url, _PAUSES, _CHECK)
            if (warning := str(reply.get("warnings") or "")) and warning not in self._warned:
                self._warned.add(warning)
                log.warning(f"warning: the wiki says {warning}")
            yield reply.get("query") or {}
            if not (onward := reply.get("continue") or {}):
                return
        raise IsdgError(f"{url} continues its reply in a circle. Run the same command later.")

    def _get(self, url: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
        if _host(url) not in _OWN_MACHINE:
            sleep(max(self._next_request - monotonic(), 0))
            self._next_request = monotonic() + _SECONDS_BETWEEN_REQUESTS
        return _content(url, self._session.get(url, params=parameters, timeout=_TIMEOUT))


def user_agent(address: str, contact: str | None) -> str:
    host, contact = _host(address), (contact or "").strip()
    if (contact or host not in _OWN_MACHINE) and not _CONTACT.search(contact):
        raise IsdgError(
            "Wikipedia asks every program to say who runs it. Give --contact your e-mail address "
            "or the whole address of your user page (https://...), or work from a file with --dump."
        )
    about = ["question answering data builder", *([contact] if contact else [])]
    return (
        f"isdg-bot/{metadata.version('isdg')} ({quote('; '.join(about), safe=punctuation + ' ')}) "
        f"python-requests/{requests.__version__}"
    )


def _host(address: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname:
            return parts.hostname
    raise IsdgError(f"{quoted(address)} is not an http:// or https:// address. Correct --api.")


def _content(url: str, response: requests.Response) -> dict[str, Any]:
    if response.status_code == requests.codes.forbidden:
        raise IsdgError(f"{url} answered HTTP 403. Check that --contact says how to reach you.")
    response.raise_for_status()
    try:
        reply = response.json()
    except ValueError:
        reply = None
    if isinstance(reply, dict) and isinstance(error := reply.get("error"), dict):
        code = str(error.get("code"))
        cause = f"the API reports {quoted(code)} ({error.get('info', 'no details')})"
        if code.startswith(_BUSY_CODES):
            raise BusyError(cause, response=response)
        raise IsdgError(f"{url}: {cause}. {_CHECK}")
    if not isinstance(reply, dict) or not reply.keys() & {"query", "continue", "batchcomplete"}:
        raise IsdgError(
            f"{url}: the reply is not the API's JSON, but {quoted(response.text)}. {_CHECK}"
        )
    return reply


def _format_1_values(kind: str, titles: list[str]) -> dict[str, Any]:
    path = cache_folder() / "wikipedia" / "v1" / "answers.sqlite"
    query = "SELECT value FROM answers WHERE kind = ? AND title = ?"
    rows = sqlite_rows(path, query, {title: (kind, title) for title in titles})
    values = {}
    for title, (record,) in rows.items():
        with suppress(zlib.error):  # a damaged one is fetched again
            values[title] = unpack_json(record)
    return values


def _length_in_address(title: str) -> int:
    return len(quote_plus(f"{title}|"))
