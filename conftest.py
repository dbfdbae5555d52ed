"""Keep tests off the network, mark the slow proofs, and skip what needs missing data."""

import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

# Set before numpy loads, and inherited by notebooks' kernels. The tests themselves fill the cores,
# so more threads or workers would only wait for each other. An explicit n_jobs=2 still gets two.
for variable in "OMP", "OPENBLAS", "MKL", "NUMBA":
    os.environ[f"{variable}_NUM_THREADS"] = "1"
os.environ |= {"VECLIB_MAXIMUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1", "MALR_OFFLINE": "1"}

import pytest

from malr_utils.data import download
from malr_utils.data.registry import strict
from tools.browser import NoBrowser, open_browser
from tools.notebooks import first_unmet_need, missing

TOOLS_TESTS = Path(__file__).parent / "tests" / "tools"


def is_proof(item):
    """The slow checks: of the site, the course and the article; in a browser; of the encoder."""
    return (
        TOOLS_TESTS in item.path.parents
        or "give_up" in getattr(item, "fixturenames", ())
        or item.name.startswith("Exercise ")
    )


def pytest_collection_modifyitems(items):
    with_proofs = {item.path for item in items if is_proof(item)}
    for item in items:
        if is_proof(item):
            item.add_marker("proof")
        elif hasattr(item, "cell") and item.path in with_proofs:
            item.add_marker("lesson")
    # The slow files first, so that no core is left with a long one at the end.
    items.sort(key=lambda item: (item.path not in with_proofs, not hasattr(item, "cell")))


def unmet_need(item):
    if hasattr(item, "cell"):  # one cell of a notebook, collected by nbval
        notebook = item.parent.nb
        unmet = first_unmet_need(notebook)
        if unmet and any(cell is item.cell for cell in notebook.cells[unmet[0] :]):
            return unmet[1]
    prefixes = [prefix for mark in item.iter_markers("needs") for prefix in mark.args]
    return next(filter(missing, prefixes), None)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if prefix := unmet_need(item):
        if strict():
            pytest.fail(f"STRICT is set and data is missing. {missing(prefix)}", pytrace=False)
        pytest.skip(f"needs the {prefix} data. {missing(prefix).cause} See `malr fetch`.")


@pytest.fixture(scope="session")
def give_up():
    """For a missing browser or encoder: skip the test, or fail it with MALR_REQUIRE_EXTRAS=1."""
    return pytest.fail if os.environ.get("MALR_REQUIRE_EXTRAS") == "1" else pytest.skip


@pytest.fixture(scope="module")
def browser(give_up):
    try:
        with open_browser() as browser:
            yield browser
    except NoBrowser as reason:
        give_up(f"the browser tests were not run: {reason}")


@pytest.fixture
def web(monkeypatch):
    """A loopback server that stands for every host, so that downloads can be let loose.

    https://host/path is answered by `web.respond("host/path")`: a status, a body and headers. By
    default that looks in `web.files`. Requests and waits are listed, and no wait takes time.
    """
    web = SimpleNamespace(files={}, requests=[], waits=[])
    web.respond = lambda path: (200, web.files[path], {}) if path in web.files else (404, b"", {})

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            web.requests.append(self.path[1:])
            web.headers = self.headers
            status, body, headers = web.respond(self.path[1:])
            self.send_response(status)
            for header in ({"Content-Length": len(body)} | headers).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # a client that has given up is no fault
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    loopback, request = f"http://127.0.0.1:{server.server_port}/", download._request

    def to_loopback(url, *args, **options):
        return request(loopback + url.partition("://")[2], *args, **options)

    monkeypatch.setattr(download, "_request", to_loopback)
    clock = SimpleNamespace(sleep=web.waits.append, time=time.time)
    monkeypatch.setattr("urllib3.util.retry.time", clock)
    monkeypatch.setattr(download, "_refusing", set())
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("MALR_OFFLINE")
    yield web
    server.shutdown()
    server.server_close()
