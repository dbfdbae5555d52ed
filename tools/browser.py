"""A real browser, for the report's tests and its picture."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playwright.sync_api import Browser

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "chrome")


class NoBrowser(Exception):
    pass


@contextmanager
def open_browser() -> Iterator["Browser"]:
    """The Chromium that MALR_BROWSER names, or else one on the PATH, or else Playwright's own."""
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        raise NoBrowser("Playwright is missing: pip install playwright") from None
    with sync_playwright() as playwright:
        named = os.environ.get("MALR_BROWSER")
        wanted = [named] if named else [*PROGRAMS, playwright.chromium.executable_path]
        if (program := next(filter(None, map(shutil.which, wanted)), None)) is None:
            raise NoBrowser(
                f"MALR_BROWSER names {named}, which is no program"
                if named
                else "no Chromium was found: install it, or name its program in MALR_BROWSER"
            )
        with playwright.chromium.launch(executable_path=Path(program)) as browser:
            yield browser
