"""Downloads, from a server on loopback."""

import hashlib
import io
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import Mock

import pytest
import requests
from urllib3.exceptions import LocationParseError

from isdg.core.errors import IsdgError
from isdg.corpora import fetching
from isdg.corpora.published import PUBLICATIONS

BODY = bytes(range(256)) * 1024
SQUAD = {"train-v1.1.json": BODY, "dev-v1.1.json": b"{}"}


class Handler(BaseHTTPRequestHandler):
    """Serves `server.files`, after one mishap from `server.mishaps` per request."""

    def do_GET(self):
        server = self.server
        server.ranges.append(self.headers["Range"])
        mishap = server.mishaps.pop(0) if server.mishaps else None
        body = server.files.get(self.path[1:])
        if body is None or isinstance(mishap, int):
            return self.send_error(mishap or 404)
        resumed = self.headers["Range"] and mishap != "no ranges"
        body = body[int(self.headers["Range"][6:-1]) :] if resumed else body
        self.send_response(206 if resumed else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if mishap == "cut" else body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetching, "_PAUSES", (0, 0))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.mishaps, server.ranges = {}, [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def download(isdg, server, tmp_path, monkeypatch):
    """Serve `files`; unless `genuine`, their checksums take the place of the published ones."""

    def run(name, files, *options, genuine=False):
        server.files = files
        if not genuine:
            sums = {file: hashlib.sha256(body).hexdigest() for file, body in files.items()}
            assert sums.keys() == PUBLICATIONS[name].files.keys()
            monkeypatch.setitem(PUBLICATIONS, name, replace(PUBLICATIONS[name], files=sums))
        return isdg(
            "download", name, "--mirror", f"http://127.0.0.1:{server.server_port}/", *options
        )

    monkeypatch.chdir(tmp_path)
    return run


def saved(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, body in files.items():
            archive.writestr(name, body)
    return data.getvalue()


def tarred(files):
    """A body that is text makes a symbolic link."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, body in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(body, str):
                member.type, member.linkname, body = tarfile.SYMTYPE, body, b""
            member.size = len(body)
            archive.addfile(member, io.BytesIO(body))
    return data.getvalue()


def test_files_arrive_once_and_the_licence_is_printed(download, server, tmp_path):
    for _ in range(2):
        status, out, _ = download("squad", SQUAD)
        assert status == 0 and "Licence: CC BY-SA 4.0" in out
    assert saved(tmp_path / "data/squad") == SQUAD
    assert len(server.ranges) == 2


@pytest.mark.parametrize("mishaps", [[503, "cut"], ["cut", "no ranges"]])
def test_a_broken_transfer_is_continued(download, server, tmp_path, mishaps):
    server.mishaps = list(mishaps)
    assert download("squad", SQUAD, "--dir", "elsewhere")[0] == 0
    assert saved(tmp_path / "elsewhere/squad") == SQUAD
    assert f"bytes={len(BODY) // 2}-" in server.ranges


@pytest.mark.parametrize(
    ("mishaps", "message"),
    [([404], "HTTP 404"), ([503] * 3, "HTTP 503"), (["cut"] * 3, "broke off")],
)
def test_a_failed_transfer_leaves_nothing(download, server, tmp_path, mishaps, message):
    server.mishaps = list(mishaps)
    status, _, err = download("squad", SQUAD)
    assert (status, len(server.ranges), saved(tmp_path)) == (1, len(mishaps), {})
    assert message in err.splitlines()[-1] and "--mirror" in err


def test_a_mirror_must_be_an_address(isdg, tmp_path):
    status, _, err = isdg("download", "squad", "--dir", tmp_path, "--mirror", "nowhere")
    assert status == 1 and "not an http:// or https:// address" in err


@pytest.mark.parametrize(
    ("error", "message", "attempts"),
    [
        (LocationParseError("label empty or too long"), "not an http", 1),
        (requests.exceptions.SSLError("[SSL: CERTIFICATE_VERIFY_FAILED]"), "CA_BUNDLE", 1),
        (requests.exceptions.SSLError("[SSL: UNEXPECTED_EOF_WHILE_READING]"), "keeps failing", 3),
    ],
)
def test_only_a_temporary_failure_is_retried(error, message, attempts):
    attempt = Mock(side_effect=error)
    with pytest.raises(IsdgError, match=message):
        fetching.with_retries(attempt, "the address", (0, 0), "")
    assert attempt.call_count == attempts


def test_a_wrong_checksum_is_refused_unless_waived(download, tmp_path):
    status, _, err = download("squad", SQUAD, genuine=True)
    assert (status, saved(tmp_path)) == (1, {}) and "checksum" in err
    assert download("squad", SQUAD, "--no-verify", genuine=True)[0] == 0
    status, _, err = download("squad", SQUAD, genuine=True)
    assert status == 1 and "exists but is not the published file" in err
    assert saved(tmp_path / "data/squad") == SQUAD


def test_mlqa_is_unpacked_where_the_configs_look(download, tmp_path):
    name = "test/test-context-de-question-en.json"
    files = {"MLQA_V1.zip": zipped({f"MLQA_V1/{name}": b"{}", "__MACOSX/._x": b""})}
    assert download("mlqa", files)[0] == download("mlqa", files)[0] == 0
    assert saved(tmp_path / "data/mlqa") == files | {name: b"{}"}
    (tmp_path / "data/mlqa" / name).write_text("edited")
    assert download("mlqa", files)[0] == 1
    assert (tmp_path / "data/mlqa" / name).read_text() == "edited"


@pytest.mark.parametrize("wrapper", ["", "./", "data_XQA/"])
def test_xqa_is_unpacked_and_said_to_be_unverified(download, tmp_path, wrapper):
    contents = {"en/dev.txt": b"en", "de/dev.txt": b"de"}
    files = {"data_XQA.tar.gz": tarred({wrapper + name: body for name, body in contents.items()})}
    status, out, _ = download("xqa", files, genuine=True)
    assert status == 0 and "no known checksum" in out
    assert saved(tmp_path / "data/xqa") == files | contents


@pytest.mark.parametrize(("name", "pack"), [("mlqa", zipped), ("xqa", tarred)])
@pytest.mark.parametrize("fault", ["parent", "absolute", "backslash", "bomb", "cut", "page"])
def test_an_unsound_archive_unpacks_nothing(download, tmp_path, name, pack, fault):
    [file] = PUBLICATIONS[name].files
    archive = {
        "parent": pack({"good": b"", "../outside": b""}),
        "absolute": pack({str(tmp_path / "outside"): b""}),
        "backslash": pack({"..\\outside": b""}),
        "bomb": pack({"zeros": bytes(2**20)}),
        "cut": pack({"good": hashlib.shake_128().digest(50_000)})[:30_000],
        "page": b"<html>Please sign in</html>",
    }[fault]
    status, _, err = download(name, {file: archive})
    assert status == 1 and "cannot unpack" in err
    assert list(saved(tmp_path)) == [f"data/{name}/{file}"]


def test_a_link_in_an_archive_is_refused(download):
    status, _, err = download("xqa", {"data_XQA.tar.gz": tarred({"link": ".."})})
    assert status == 1 and '"link" is not a plain file' in err


def test_the_checksums_are_those_of_real_xquad_files(shared):
    paths = list((shared / "data/xquad").glob("xquad.*.json"))
    assert paths
    for path in paths:
        assert (
            PUBLICATIONS["xquad"].files[path.name] == hashlib.sha256(path.read_bytes()).hexdigest()
        )
