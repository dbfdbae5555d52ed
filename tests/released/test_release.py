"""Programs and pickles of release c8d722d keep working. `record.py` made the fixtures there."""

import gzip
import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from tests.released.record import describe, look_up

ROOT = Path(__file__).parents[2]
RELEASE = Path(__file__).with_name("c8d722d")
INTERFACE = json.loads((RELEASE / "interface.json").read_text())
PICKLES = sorted(RELEASE.glob("*.pickle.gz"))


def accepts(now, then):
    """Whether every call that fitted the parameters `then` fits the parameters `now`."""
    positional = [[p.strip("=") for p in side if not p.startswith("*")] for side in (now, then)]
    names = [{p.strip("*=") for p in side} for side in (now, then)]
    required = [{p.strip("*") for p in side if not p.endswith("=")} for side in (now, then)]
    in_order = positional[0][: len(positional[1])] == positional[1]
    return in_order and names[0] >= names[1] and required[0] <= required[1]


def test_the_comparison_of_parameters_notices_a_break():
    then = ["a", "b=", "*c="]
    assert accepts(["a", "b=", "d=", "*c="], then)
    for now in ["b=", "a", "*c="], ["a", "b", "*c="], ["a", "b="], ["a", "b=", "*c=", "*d"]:
        assert not accepts(now, then)


@pytest.mark.parametrize("name", INTERFACE["names"])
def test_a_name_resolves_and_takes_its_arguments(name):
    now = describe(look_up(name))
    for member, then in INTERFACE["names"][name].items():
        assert accepts(now[member], then), f"{name}.{member} took {then}"


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_flags(command):
    usage = subprocess.check_output([sys.executable, "-m", "malr_utils", command, "--help"])
    assert set(INTERFACE["flags"][command]) <= set(re.findall(r"--[a-z-]+", usage.decode()))


def test_make_targets_and_notebooks():
    targets = re.findall(r"(?m)^([a-z]+):", (ROOT / "Makefile").read_text())
    assert set(INTERFACE["targets"]) <= set(targets)
    assert set(INTERFACE["notebooks"]) <= {path.name for path in (ROOT / "notebooks").iterdir()}


@pytest.mark.parametrize("table", INTERFACE["columns"])
def test_result_columns(table):
    columns = pd.read_csv(ROOT / "results" / f"{table}.csv", nrows=0).columns
    assert set(INTERFACE["columns"][table]) <= set(columns)


def assert_same(now, then):
    if isinstance(then, dict):  # a table, which may have gained columns
        assert now.index.tolist() == then["index"]
        for name, column in zip(then["columns"], zip(*then["data"], strict=True), strict=True):
            assert_same(now[name], list(column))
    elif np.asarray(now).dtype.kind == "f":
        np.testing.assert_allclose(now, then, rtol=1e-9)
    else:
        assert np.asarray(now).tolist() == then


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("path", PICKLES, ids=lambda path: path.name.split(".")[0])
def test_a_pickle_opens_whole_and_predicts_the_same(path):
    record = pickle.loads(gzip.decompress(path.read_bytes()))
    model = pickle.loads(record["model"])
    for model in model, pickle.loads(pickle.dumps(model)):  # noqa: B020
        for call, (arguments, expected) in record["calls"].items():
            assert_same(getattr(model, call)(*arguments), expected)
        for name, expected in record["attributes"].items():
            assert_same(getattr(model, name), expected)
    assert repr(clone(model)) == repr(model)


def test_all_seven_models_are_pinned():
    assert len({path.name.split(".")[0].split("_")[0] for path in PICKLES}) == 7
