"""Keep tests off the network, and skip what needs missing data (or fail it, with STRICT=1)."""

import os

import pytest

from malr_utils.data.registry import strict
from tools.notebooks import first_unmet_need, missing

os.environ["MALR_OFFLINE"] = "1"


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*prefixes): needs these files of the data registry")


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
        pytest.skip(f"needs the {prefix} data: run `malr fetch` online, or set MALR_MIRROR")
