import hashlib
import io
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from fuzzysift.core.errors import Refusal
from fuzzysift.tables import download
from fuzzysift.tables.download import fetch_file
from fuzzysift.tables.sources import SourceFile

CONTENT = b"1,2,a\n" * 1000
GOOD, WRONG, TRUNCATED = (200, CONTENT, 0), (200, b"other", 0), (200, CONTENT[:99], 5901)
NOT_FOUND, BUSY = (404, b"", 0), (503, b"", 0)


def source(*urls):
    return SourceFile("set/rows.data", hashlib.sha256(CONTENT).hexdigest(), urls)


def zipped(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.delenv("FUZZYSIFT_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSES", (0, 0, 0))


@pytest.fixture
def server():
    """Gives its `replies` in turn: a status, a body, and how many promised bytes never come."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, withheld = self.server.replies.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body) + withheld))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/rows"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("faults", [[], [TRUNCATED], [WRONG], [BUSY, TRUNCATED]])
def test_passing_faults_are_retried(server, tmp_path, faults):
    server.replies = [*faults, GOOD]
    assert fetch_file(source(server.url), tmp_path).read_bytes() == CONTENT
    assert [path.name for path in tmp_path.iterdir()] == ["rows.data"]


@pytest.mark.parametrize(
    ("replies", "cause"),
    [([TRUNCATED] * 3, "broke off"), ([WRONG] * 3, "wrong sha256"), ([NOT_FOUND], "404")],
)
def test_lasting_faults_leave_no_file(server, tmp_path, replies, cause):
    server.replies = [*replies, GOOD]
    with pytest.raises(Refusal, match=cause):
        fetch_file(source(server.url), tmp_path)
    assert server.replies == [GOOD]
    assert not list(tmp_path.iterdir())


def test_the_next_url_may_be_a_nested_zip(server, tmp_path):
    server.replies = [NOT_FOUND, (200, zipped("in.zip", zipped("a/rows", CONTENT)), 0)]
    file = source(server.url, f"{server.url}.zip!in.zip!a/rows")
    assert fetch_file(file, tmp_path).read_bytes() == CONTENT


def test_a_right_file_is_kept_and_a_damaged_one_replaced(server, tmp_path):
    server.replies = [GOOD]
    (tmp_path / "rows.data").write_bytes(CONTENT)
    fetch_file(source(server.url), tmp_path).write_bytes(CONTENT[:-1])
    assert server.replies == [GOOD]
    assert fetch_file(source(server.url), tmp_path).read_bytes() == CONTENT


def test_the_mirror_comes_first_and_is_checked(server, tmp_path, monkeypatch):
    server.replies = [GOOD]
    monkeypatch.setenv("FUZZYSIFT_MIRROR", str(tmp_path))
    (tmp_path / "set").mkdir()
    for content, unused in (CONTENT, [GOOD]), (b"damaged", []):
        (tmp_path / "set/rows.data").write_bytes(content)
        assert fetch_file(source(server.url), tmp_path / str(len(unused))).read_bytes() == CONTENT
        assert server.replies == unused


def test_without_a_network_it_says_which_file_to_put_where(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(Refusal, match=r"cannot be reached.*set/rows\.data.*FUZZYSIFT_MIRROR"):
            fetch_file(source(f"http://127.0.0.1:{deaf.getsockname()[1]}/rows"), tmp_path)


def test_a_failed_certificate_check_is_named(server, tmp_path):
    with pytest.raises(Refusal, match=r"certificate.*REQUESTS_CA_BUNDLE"):
        fetch_file(source(server.url.replace("http:", "https:")), tmp_path)


def test_a_failed_proxy_is_named(server, tmp_path, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.delenv("no_proxy")
        monkeypatch.delenv("NO_PROXY", raising=False)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(Refusal, match=r"the proxy for .* failed"):
            fetch_file(source(server.url), tmp_path)
