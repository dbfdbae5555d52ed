import hashlib
import io
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from malr_utils.data import download, registry
from malr_utils.data.registry import DataUnavailable, Remote, fetch, fetch_all

CONTENT = b"1,2,3\n" * 50_000
GOOD = 200, CONTENT, {}


@pytest.fixture(autouse=True)
def server(web, tmp_path, monkeypatch):
    """An empty data folder, no mirror, and good and bad copies on the web."""
    release = threading.Event()
    monkeypatch.setenv("MALR_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("MALR_MIRROR", raising=False)
    web.files |= {"good": CONTENT, "corrupt": CONTENT[::-1]}
    usual = web.respond

    def respond(path):
        if path == "stalled":
            release.wait(10)
        return (200, b"1,", {"Content-Length": len(CONTENT)}) if path == "cut" else usual(path)

    web.respond = respond
    yield
    release.set()


def remote(*paths, name="set/file.csv", content=CONTENT):
    urls = tuple(f"https://{path}" for path in paths)
    return Remote(name, hashlib.sha256(content).hexdigest(), urls)


def test_addresses_are_tried_in_turn_and_the_copy_is_reused(web, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", (5, 0.3))
    file = remote("absent", "corrupt", "stalled", "cut", "good", "never")
    assert fetch(file).read_bytes() == fetch(file).read_bytes() == CONTENT
    assert web.requests == ["absent", "corrupt", *["stalled"] * 4, *["cut"] * 5, "good"]


def test_failure_leaves_nothing_and_says_what_to_do(tmp_path):
    file = remote("absent", "cut", "corrupt")
    with pytest.raises(DataUnavailable) as error:
        fetch(file)
    for part in *file.urls, "HTTP 404", "wrong SHA-256", str(tmp_path / "data/set/file.csv"):
        assert part in str(error.value)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.fixture
def flaky(web):
    """Sends at most `web.step` bytes and hangs up. Lists where each request asked to start."""

    def respond(_):
        start = int(web.headers.get("Range", "bytes=0-")[6:-1])
        web.starts.append(start)
        if start >= len(CONTENT):
            return 416, b"", {}
        start = max(start - web.overlap, 0)
        rest = CONTENT[start:]
        sent = {"Content-Range": f"bytes {start}-{len(CONTENT) - 1}/{len(CONTENT)}"}
        return 206, rest[: web.step], {"Content-Length": len(rest), **sent}

    web.respond, web.starts, web.step, web.overlap = respond, [], 40_000, 0
    return web


def test_a_dropped_download_resumes_however_often_it_drops(flaky):
    path = fetch(remote("host"))
    assert path.read_bytes() == CONTENT and list(path.parent.iterdir()) == [path]
    assert flaky.starts == list(range(0, len(CONTENT), flaky.step)) and not flaky.waits


def test_a_server_may_resume_from_an_earlier_byte_than_was_asked(flaky):
    flaky.overlap = 1_001
    assert fetch(remote("host")).read_bytes() == CONTENT and flaky.starts.count(0) == 1


def test_a_server_that_cannot_resume_sends_it_all_again(web):
    replies = [(200, CONTENT[:n], {"Content-Length": len(CONTENT)}) for n in (900, 50, 0)]
    web.respond = lambda _: replies.pop(0) if replies else GOOD
    assert fetch(remote("host")).read_bytes() == CONTENT and len(web.requests) == 4


def test_a_server_that_hangs_up_before_it_answers_is_asked_again(web):
    replies = [None, GOOD]  # the first ends the server's thread, with no reply
    web.respond = lambda _: replies.pop(0)
    assert fetch(remote("host")).read_bytes() == CONTENT and len(web.requests) == 2


def test_a_later_run_resumes_where_one_gave_up(flaky):
    resume = flaky.respond
    flaky.respond = lambda path: (404, b"", {}) if flaky.starts else resume(path)
    with pytest.raises(DataUnavailable):
        fetch(remote("host"))
    flaky.respond, flaky.step = resume, len(CONTENT)
    assert fetch(remote("host")).read_bytes() == CONTENT and flaky.starts == [0, 40_000]


@pytest.mark.parametrize(
    ("part", "starts"),
    [(b"wrong", [5, 0]), (CONTENT, [300_000]), (CONTENT * 2, [600_000, 0])],
    ids=["wrong", "whole", "too long"],
)
def test_any_part_left_by_an_earlier_run_ends_in_the_right_file(flaky, tmp_path, part, starts):
    flaky.step = len(CONTENT)
    (tmp_path / "data/set").mkdir(parents=True)
    (tmp_path / "data/set/.file.csv.part").write_bytes(part)
    assert fetch(remote("host")).read_bytes() == CONTENT and flaky.starts == starts


def test_two_runs_that_want_one_file_download_it_once(web):
    with ThreadPoolExecutor() as pool:
        paths = list(pool.map(fetch, [remote("good")] * 4))
    assert paths[0].read_bytes() == CONTENT and web.requests == ["good"]


def test_downloads_and_copies_are_as_readable_as_any_new_file(mirrored):
    mirrored.write_bytes(CONTENT)
    for file in remote("good"), remote("good", name="set/not in the mirror"):
        assert fetch(file).stat().st_mode == mirrored.stat().st_mode


def test_a_damaged_local_copy_is_replaced():
    fetch(remote("good")).write_bytes(b"damaged")
    assert fetch(remote("good")).read_bytes() == CONTENT


@pytest.fixture
def mirrored(tmp_path, monkeypatch):
    (tmp_path / "mirror/set").mkdir(parents=True)
    monkeypatch.setenv("MALR_MIRROR", str(tmp_path / "mirror"))
    return tmp_path / "mirror/set/file.csv"


@pytest.mark.parametrize(
    ("content", "expected"), [(CONTENT, []), (b"bad", ["good"])], ids=["good", "bad"]
)
def test_the_mirror_comes_first_but_is_checked(web, mirrored, content, expected):
    mirrored.write_bytes(content)
    assert fetch(remote("good")).read_bytes() == CONTENT
    assert web.requests == expected


def test_offline_makes_no_request_and_a_corrupt_mirror_is_named(web, mirrored, monkeypatch):
    monkeypatch.setenv("MALR_OFFLINE", "1")
    mirrored.write_bytes(b"bad")
    with pytest.raises(DataUnavailable, match="^[^\n]*mirror's copy is corrupt[^\n]*MALR_OFFLINE"):
        fetch(remote("good"))
    assert web.requests == []


@pytest.mark.parametrize(
    ("refusals", "waits"),
    [
        ([(500, None), (502, None), (503, None)], [2, 4]),
        ([(429, "30"), (429, None)], [30, 2]),
        ([(403, "60")], [60]),
        ([(503, "soon")], []),
    ],
)
def test_a_refusal_is_retried_after_the_right_wait(web, refusals, waits):
    replies = [(status, b"", {"Retry-After": after} if after else {}) for status, after in refusals]
    web.respond = lambda _: replies.pop(0) if replies else GOOD
    assert fetch(remote("host")).read_bytes() == CONTENT
    assert web.waits == waits


def test_retry_after_may_be_a_date(web):
    replies = [(429, b"", {"Retry-After": formatdate(time.time() + 50, usegmt=True)}), GOOD]
    web.respond = lambda _: replies.pop(0)
    fetch(remote("host"))
    assert 20 < web.waits[0] <= 50


@pytest.mark.parametrize(
    ("after", "waits", "n_retries", "advice"),
    [("", [2, 4], 3, "later"), ("60", [60] * 3, 3, "in 1 min"), ("3600", [], 0, "in 60 min")],
)
def test_a_lasting_limit_is_named_and_waited_for_only_once(web, after, waits, n_retries, advice):
    web.respond = lambda _: (429, b"", {"Retry-After": after})
    for _ in range(3):
        with pytest.raises(DataUnavailable, match=rf"^.*rate limit at host \(try again {advice}"):
            fetch(remote("host/file"))
    assert web.waits == waits and len(web.requests) == 3 + n_retries


@pytest.fixture
def bundled(web, monkeypatch):
    """Eight files with addresses of their own, whose folder also has a bundle."""
    contents = {f"set/{number}.csv": b"%d" % number for number in range(8)}
    remotes = {name: remote(name, name=name, content=text) for name, text in contents.items()}
    monkeypatch.setattr(registry, "REGISTRY", remotes)
    monkeypatch.setattr(registry, "BUNDLES", {"set/": "https://bundle"})
    web.files |= contents
    return contents


def test_a_bundle_is_one_request_and_each_member_is_checked(web, bundled, tmp_path):
    members = bundled | {"set/3.csv": b"changed since", "README": b"not wanted"}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as bundle:
        for name, content in members.items():
            bundle.writestr(f"repository-main/{name}", content)
    web.files["bundle"] = buffer.getvalue()
    paths = fetch_all()
    assert [path.read_bytes() for path in paths] == list(bundled.values())
    assert web.requests == ["bundle", "set/3.csv"]
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == set(paths)
    paths[0].unlink()
    fetch_all()
    assert web.requests[2:] == ["set/0.csv"]  # one file is not worth the bundle


@pytest.mark.parametrize(
    "fault", [(404, b"", {}), (500, b"", {}), (200, b"", {"Content-Length": 9})]
)
def test_the_files_after_one_that_fails_are_still_fetched(web, bundled, tmp_path, fault):
    usual = web.respond
    web.respond = lambda path: fault if path in ("set/2.csv", "set/4.csv") else usual(path)
    with pytest.raises(DataUnavailable, match=r"(?s)^Could not get set/2.csv.*1 more.*set/4.csv"):
        fetch_all()
    assert sorted(path.stem for path in (tmp_path / "data/set").glob("*.csv")) == list("013567")


def test_a_bundle_that_is_no_zip_costs_nothing_but_requests(web, bundled, caplog):
    web.files["bundle"] = b"<html>Sign in</html>"
    assert [path.read_bytes() for path in fetch_all()] == list(bundled.values())
    assert "file by file" in caplog.text
