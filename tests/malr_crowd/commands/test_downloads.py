"""A fresh `make reproduce` and `make test` against a GitHub that limits its users."""

import hashlib
import io
import zipfile
from dataclasses import replace

import pytest

from malr_crowd.commands.main import main
from malr_utils.data.registry import BUNDLES, REGISTRY
from malr_utils.files import data_dir
from malr_utils.reproduce.runner import Run


@pytest.fixture
def github(web, tmp_path, monkeypatch):
    """The registry's own names and addresses, with tiny files. Past `web.quota`, it answers 429."""
    monkeypatch.setenv("MALR_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("MALR_MIRROR", raising=False)
    monkeypatch.delenv("STRICT", raising=False)
    monkeypatch.setattr(Run, "run", lambda *_: None)  # steps read nothing but the registry's files
    for name, remote in REGISTRY.items():
        digest = hashlib.sha256(name.encode()).hexdigest()
        monkeypatch.setitem(REGISTRY, name, replace(remote, sha256=digest))
        web.files |= {url.removeprefix("https://"): name.encode() for url in remote.urls}
    for folder, url in BUNDLES.items():
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as bundle:
            for name in (name for name in REGISTRY if name.startswith(folder)):
                bundle.writestr(name, name)
        web.files[url.removeprefix("https://")] = buffer.getvalue()

    usual, web.quota = web.respond, 60
    web.spent = lambda: sum("github" in path for path in web.requests)
    web.respond = lambda path: (
        (429, b"", {"Retry-After": 3600})
        if "github" in path and web.spent() > web.quota
        else usual(path)
    )
    return web


@pytest.mark.parametrize(
    ("dead", "n_requests"),
    [("no address", 18), ("archive.ics.uci.edu", 23), ("github.com/yuan-li", 38)],
)
def test_everything_comes_in_under_40_requests(github, tmp_path, dead, n_requests):
    for path in [path for path in github.files if path.startswith(dead)]:
        del github.files[path]
    assert main(["reproduce", "--out", str(tmp_path / "out")]) == 0
    assert main(["fetch", "--brief"]) == 0  # all that `make test` downloads
    assert github.spent() == n_requests < 40
    for name in REGISTRY:
        assert (data_dir() / name).is_file() != name.startswith("with_features")
    assert main(["fetch", "--all"]) == 0
    assert all((data_dir() / name).is_file() for name in REGISTRY)


def test_a_long_outage_is_reported_with_its_time(github, capsys):
    github.respond = lambda path: (503, b"", {"Retry-After": 3600})
    assert main(["fetch", "--brief"]) == 1
    assert "HTTP 503 (try again in 60 min)" in capsys.readouterr().err


@pytest.mark.parametrize("command", [["fetch", "--brief"], ["reproduce", "--out", "out"]])
def test_a_small_quota_goes_to_the_paper_and_the_limit_is_named(
    github, tmp_path, monkeypatch, capsys, command
):
    monkeypatch.chdir(tmp_path)
    github.quota = 6
    main(command)
    for name in REGISTRY:
        assert (data_dir() / name).is_file() == name.startswith(("music", "sentiment", "uci"))
    said = "".join(capsys.readouterr())
    assert "rate limit" in said and "raw.githubusercontent.com" in said and "60 min" in said
    assert "network" not in said and github.spent() < 15
