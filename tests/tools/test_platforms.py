import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from tools.platforms import why_unsupported

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize("minor", range(9, 17))
def test_make_and_pip_accept_python_311_to_314(minor):
    by_pip = f"3.{minor}" in SpecifierSet(PROJECT["requires-python"])
    by_make = not why_unsupported((3, minor), "Linux", "x86_64")
    assert by_pip == by_make == (11 <= minor <= 14)


def test_other_systems():
    assert not why_unsupported((3, 12), "Darwin", "arm64")
    assert "Intel Macs" in why_unsupported((3, 12), "Darwin", "x86_64")
    assert "WSL" in why_unsupported((3, 12), "Windows", "AMD64")
