import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from malr_utils.data import registry
from malr_utils.data.registry import DataUnavailable, Remote, fetch

CONTENT = b"1,2,3\n" * 50_000


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves good and bad copies on loopback; yields a maker of Remotes, and the requests."""
    requests, release = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if self.path == "/absent":
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            if self.path == "/stalled":
                return release.wait(10)
            self.wfile.write(
                {"/cut": CONTENT[:99], "/corrupt": CONTENT[::-1]}.get(self.path, CONTENT)
            )

        def log_message(self, *_):
            pass

    httpd = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("MALR_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("MALR_MIRROR", raising=False)
    monkeypatch.delenv("MALR_OFFLINE")
    monkeypatch.setattr(registry, "TIMEOUT_SECONDS", (5, 1))

    def remote(*paths):
        urls = tuple(f"http://127.0.0.1:{httpd.server_port}/{path}" for path in paths)
        return Remote("set/file.csv", hashlib.sha256(CONTENT).hexdigest(), urls)

    yield remote, requests
    release.set()
    httpd.shutdown()
    httpd.server_close()


def test_addresses_are_tried_in_turn_and_the_copy_is_reused(server):
    remote, requests = server
    file = remote("absent", "cut", "corrupt", "stalled", "good", "never")
    assert fetch(file).read_bytes() == fetch(file).read_bytes() == CONTENT
    assert requests == ["/absent", "/cut", "/corrupt", "/stalled", "/good"]


def test_failure_leaves_nothing_and_says_what_to_do(server, tmp_path):
    file = server[0]("absent", "cut", "corrupt")
    with pytest.raises(DataUnavailable) as error:
        fetch(file)
    for part in *file.urls, "HTTP 404", "wrong SHA-256", str(tmp_path / "data/set/file.csv"):
        assert part in str(error.value)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_damaged_local_copy_is_replaced(server):
    file = server[0]("good")
    fetch(file).write_bytes(b"damaged")
    assert fetch(file).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("mirrored", "expected"), [(CONTENT, []), (b"bad", ["/good"])], ids=["good", "bad"]
)
def test_the_mirror_comes_first_but_is_checked(server, tmp_path, monkeypatch, mirrored, expected):
    remote, requests = server
    (tmp_path / "mirror/set").mkdir(parents=True)
    (tmp_path / "mirror/set/file.csv").write_bytes(mirrored)
    monkeypatch.setenv("MALR_MIRROR", str(tmp_path / "mirror"))
    assert fetch(remote("good")).read_bytes() == CONTENT
    assert requests == expected


def test_offline_makes_no_request(server, monkeypatch):
    remote, requests = server
    monkeypatch.setenv("MALR_OFFLINE", "1")
    with pytest.raises(DataUnavailable, match="MALR_OFFLINE"):
        fetch(remote("good"))
    assert requests == []
