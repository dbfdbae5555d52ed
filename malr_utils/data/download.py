"""One HTTP download. urllib3 waits for a busy server; this file resumes a dropped connection."""

import logging
import os
import re
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from malr_utils.messages import progress

logger = logging.getLogger(__name__)
TIMEOUT_SECONDS = (10, 60)  # to connect, and then between two packets
RETRIES = 3  # in a row that bring nothing
LONGEST_WAIT_SECONDS = 60  # a server that asks for more is not waited for
BUSY = (429, 500, 502, 503, 504)
_refusing: set[str] = set()  # hosts that stayed busy through our retries: not waited for again


class HostDown(OSError):
    """The host is out of reach, or asks us to stay away, so its other files would fail too."""


class _Retry(urllib3.Retry):
    RETRY_AFTER_STATUS_CODES = frozenset([403, 429, 503])  # GitHub's rate limit is a 403

    def parse_retry_after(self, retry_after: str) -> float:
        try:
            return super().parse_retry_after(retry_after)
        except urllib3.exceptions.InvalidHeader:
            return 0

    def increment(self, *args: Any, **kwargs: Any) -> Self:
        response = kwargs.get("response")
        if response and (self.get_retry_after(response) or 0) > LONGEST_WAIT_SECONDS:
            raise urllib3.exceptions.MaxRetryError(kwargs["_pool"], None)
        return super().increment(*args, **kwargs)


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "") not in ("", "0")


def download(url: str, target: Path) -> None:
    """Add to `target` what it lacks of `url`, or raise an OSError that gives the cause briefly."""
    if is_set("MALR_OFFLINE"):
        raise OSError("no download was tried, because MALR_OFFLINE is set")
    host, n_stalled = urlsplit(url).netloc, 0
    while n_stalled <= RETRIES:
        had = target.stat().st_size if target.exists() else 0
        with _request(url, had, retries=0 if host in _refusing else RETRIES) as response:
            if had and response.status_code == requests.codes.range_not_satisfiable:
                return  # nothing is left to send
            _check(response, host)
            try:
                return _receive(response, target)
            except urllib3.exceptions.HTTPError:
                logger.warning("%s: the connection dropped. Resuming.", url)
        n_stalled = 0 if target.stat().st_size > had else n_stalled + 1
    raise OSError("the connection keeps dropping")


def _request(url: str, start: int, retries: int) -> requests.Response:
    # A range counts the bytes as they are sent, so they must not be compressed.
    headers = {"Accept-Encoding": "identity"}
    if start:
        headers["Range"] = f"bytes={start}-"
    retry = _Retry(
        retries, connect=0, status_forcelist=BUSY, backoff_factor=1, raise_on_status=False
    )
    with requests.Session() as session:
        session.mount("http://", HTTPAdapter(max_retries=retry))
        session.mount("https://", HTTPAdapter(max_retries=retry))
        try:
            return session.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS)
        except requests.RequestException as error:  # its own message is many lines
            raise HostDown(f"the connection failed ({type(error).__name__})") from error


def _check(response: requests.Response, host: str) -> None:
    status = response.status_code
    wait = _Retry().get_retry_after(response.raw) or 0
    is_limit = status == 429 or (status == 403 and wait > 0)
    if is_limit or status in BUSY:
        _refusing.add(host)
        where = f", a rate limit at {host}" if is_limit else ""
        when = f"in {wait / 60:.0f} min" if wait >= 60 else "later"
        kind = HostDown if is_limit or wait else OSError
        raise kind(f"HTTP {status}{where} (try again {when})")
    if not response.ok:
        raise OSError(f"HTTP {status}")
    _refusing.discard(host)


def _receive(response: requests.Response, target: Path) -> None:
    """A server may send more than was asked for, or everything. Content-Range says from where."""
    sent = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
    start, length = int(sent[1]) if sent else 0, int(response.headers.get("Content-Length", 0))
    name, total = response.url.rpartition("/")[2][:40], start + length if length else None
    bar = progress(None, name, total=total, initial=start, unit="B", unit_scale=True, leave=False)
    target.touch()
    with bar, target.open("r+b") as file:  # not emptied, so its size is the furthest we have come
        file.seek(start)
        while chunk := response.raw.read1(2**16, decode_content=True):
            bar.update(file.write(chunk))
        file.truncate()
