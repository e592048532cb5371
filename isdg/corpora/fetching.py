"""Retry HTTP requests, and download a file whole and verified or not at all.

pooch is not used, because it cannot continue a broken transfer and replaces a file that differs.
"""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from time import sleep
from typing import TypeVar

import requests
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from isdg.core.digests import file_digest
from isdg.core.errors import IsdgError
from isdg.core.files import atomic
from isdg.core.progress import progress

log = logging.getLogger(__name__)

T = TypeVar("T")

_PAUSES = (1, 2, 4, 8)  # seconds before each further attempt at a download
_LONGEST_WAIT = 900
_TIMEOUT = 30
_TEMPORARY_STATUSES = {408, 429, 500, 502, 503, 504}
_RESUME = "Run the same command later; finished work is kept."


class BusyError(requests.RequestException):
    """A server reports a temporary failure in the body of an HTTP 200."""


def with_retries(attempt: Callable[[], T], url: str, pauses: Sequence[int], remedy: str) -> T:
    """Repeat an attempt that fails temporarily, after each pause or the server's longer wait."""
    remaining = iter(pauses)
    while True:
        try:
            return attempt()
        except (requests.RequestException, ValueError) as error:
            cause, is_temporary = _diagnosis(error)
            if not is_temporary:
                raise IsdgError(f"cannot fetch {url}: {cause}. {remedy}") from None
            if (pause := next(remaining, None)) is None:
                raise IsdgError(f"{url} keeps failing: {cause}. {_RESUME} {remedy}") from None
            if (wait := max(pause, _retry_after(error))) > _LONGEST_WAIT:
                raise IsdgError(f"{url} asks for a wait of {wait:,.0f} s. {_RESUME}") from None
            log.warning(f"{url}: {cause}; trying again in {wait:.0f} s")
            sleep(wait)


def _diagnosis(error: Exception) -> tuple[str, bool]:
    """Return the cause in a few words, and whether it may be temporary."""
    if isinstance(error, BusyError):
        return str(error), True
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"the server answered HTTP {status}", status in _TEMPORARY_STATUSES
    if isinstance(error, requests.exceptions.SSLError):
        cause = "the secure connection failed (REQUESTS_CA_BUNDLE adds certificates)"
        return cause, "CERTIFICATE_VERIFY_FAILED" not in str(error)
    if isinstance(error, ValueError):
        return "that is not an http:// or https:// address", False
    return f"the connection failed or broke off ({getattr(error.args[0], 'reason', error)})", True


def _retry_after(error: Exception) -> float:
    if (response := getattr(error, "response", None)) is not None:
        with suppress(InvalidHeader):
            return Retry().get_retry_after(response.raw) or 0
    return 0


def fetch(url: str, path: Path, sha256: str | None) -> None:
    """Download a file. One that is already at `path` is checked, and never replaced."""
    if path.exists():
        if sha256 is not None and file_digest(path) != sha256:
            raise IsdgError(
                f"{path} exists but is not the published file. Move it away to fetch that, or "
                "keep it with --no-verify."
            )
        log.info(f"{path} is already there")
        return
    with atomic(path) as scratch:
        remedy = "--mirror names another source."
        with_retries(lambda: _transfer(url, scratch, path.name), url, _PAUSES, remedy)
        if sha256 is not None and file_digest(scratch) != sha256:
            raise IsdgError(
                f"{url} does not have the expected checksum, so it was not kept. Try again; if "
                "its publisher has changed it, accept that with --no-verify."
            )


def _transfer(url: str, scratch: Path, name: str) -> None:
    """Continue after what `scratch` already holds, if the server allows."""
    done = scratch.stat().st_size if scratch.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={done}-"} if done else {})
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as response:
        response.raise_for_status()
        done = done if response.status_code == requests.codes.partial_content else 0
        length = response.headers.get("Content-Length", "")
        total = done + int(length) if length.isdecimal() else None
        bar = progress(name, initial=done, total=total, unit="B")
        with bar, scratch.open("ab" if done else "wb") as file:
            for chunk in response.iter_content(2**16):
                bar.update(file.write(chunk))
