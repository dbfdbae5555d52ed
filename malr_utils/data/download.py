"""One HTTP download, patient with a server that is busy or that limits its users."""

import logging
import os
import time
from contextlib import suppress
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from malr_utils.progress import progress

logger = logging.getLogger(__name__)
TIMEOUT_SECONDS = (10, 60)  # to connect, and then between two packets
BACK_OFF_SECONDS = (1, 2, 4)  # before each new try, unless Retry-After asks for longer
PATIENCE_SECONDS = 90  # the most waiting for one address
_refusing: set[str] = set()  # hosts whose limit outlasted our patience: not waited for again


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "") not in ("", "0")


def download(url: str, target: str, _pooch: object = None) -> None:
    """Save `url` as `target`, or raise an OSError whose message is the cause in a few words."""
    if is_set("MALR_OFFLINE"):
        raise OSError("no download was tried, because MALR_OFFLINE is set")
    host, waited = urlsplit(url).netloc, 0.0
    pauses = [] if host in _refusing else list(BACK_OFF_SECONDS)
    while (refusal := _try_once(url, target)) is not None:
        status, asked = refusal.status_code, _retry_after(refusal)
        limited = status == 429 or (status == 403 and asked > 0)  # GitHub uses both
        cause = f"HTTP {status}, a rate limit at {host}" if limited else f"HTTP {status}"
        pause = max(asked, pauses.pop(0)) if pauses else float("inf")
        if not (limited or status >= 500) or waited + pause > PATIENCE_SECONDS:
            if limited:
                _refusing.add(host)
            when = f"in {asked / 60:.0f} min" if asked >= 60 else "later"
            raise OSError(f"{cause} (try again {when})" if limited or asked else cause)
        logger.warning("%s: trying again in %.0f s", cause, pause)
        time.sleep(pause)
        waited += pause
    _refusing.discard(host)


def _try_once(url: str, target: str) -> requests.Response | None:
    """None on success, and otherwise the server's refusal."""
    try:
        with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
            if not response.ok:
                return response
            name, size = url.rpartition("/")[2], int(response.headers.get("Content-Length", 0))
            bar = progress(None, name, total=size or None, unit="B", unit_scale=True, leave=False)
            with bar, open(target, "wb") as file:
                for chunk in response.iter_content(2**16):
                    bar.update(file.write(chunk))
    except requests.RequestException as error:  # its own message runs to several lines
        raise OSError(f"the connection failed ({type(error).__name__})") from error
    return None


def _retry_after(response: requests.Response) -> float:
    """The wait that the server asks for, in seconds; it may give a date."""
    with suppress(InvalidHeader):
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    return 0
