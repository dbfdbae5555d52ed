"""Two promises: what the last release's docs show still works, and what any release stored opens.

`record.py` made each folder of fixtures, at the commit that it is named after.
"""

import gzip
import json
import pickle
import re
import shutil
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from malr_crowd import Labeller, load_pickle
from malr_crowd.commands.main import main
from malr_crowd.consensus import report
from malr_utils import Answers
from tests.released.shown import flags_in, look_up, takes

ROOT = Path(__file__).parents[2]
SAMPLE = str(ROOT / "tests" / "samples" / "long.csv")
RELEASES = [Path(__file__).with_name(commit) for commit in ("c8d722d", "8b9b10d", "1a84b65")]
LAST = RELEASES[-1]
INTERFACE = json.loads((LAST / "interface.json").read_text())
PICKLES = [path for release in RELEASES for path in sorted(release.glob("*.pickle.gz"))]
LABELLERS = [path for release in RELEASES for path in sorted(release.glob("*.npz"))]
CLASS_AXES = {  # what lists the classes, which an earlier version kept in their declared order
    "classes_": [0],
    "coef_": [0],
    "intercept_": [0],
    "shares_": [0],
    "predict_proba": [1],
    "consensus_proba_": [1],
    "confusion_": [1, 2],
}

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def test_the_check_of_calls_notices_a_break():
    def function(a, b=1, *, c=2): ...

    assert all(takes(function, "", call) for call in ["_", "_ _ c", "a b", "c ..."])
    assert not any(takes(function, "", call) for call in ["", "_ _ _", "_ d", "d ..."])


@pytest.mark.parametrize("name", INTERFACE["names"])
def test_a_name_that_was_shown_takes_the_arguments_that_were_shown(name):
    value = look_up(name)
    for member, calls in INTERFACE["names"][name].items():
        assert [call for call in calls if not takes(value, member, call)] == [], member


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_flags(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert set(INTERFACE["flags"][command]) <= flags_in(capsys.readouterr().out)


def test_make_targets_and_notebooks():
    targets = re.findall(r"(?m)^([a-z]+):", (ROOT / "Makefile").read_text())
    assert set(INTERFACE["targets"]) <= set(targets)
    assert set(INTERFACE["notebooks"]) <= {path.name for path in (ROOT / "notebooks").iterdir()}


def columns(path):
    return set(pd.read_csv(path, nrows=0).columns)


@each_release
def test_results_and_agreement_keep_their_columns(release, capsys):
    then = json.loads((release / "columns.json").read_text())
    for table, names in then["results"].items():
        assert set(names) <= columns(ROOT / "results" / table), table
    assert main(["agreement", SAMPLE, "--json"]) == 0
    assert set(then["agreement"]) <= set(json.loads(capsys.readouterr().out))


def test_every_file_of_the_results_is_still_made():
    then = json.loads((LAST / "columns.json").read_text())["files"]
    assert set(then) <= {path.name for path in (ROOT / "results").iterdir()}


def test_fit_replaces_its_stored_folder_and_keeps_the_columns(tmp_path):
    out = shutil.copytree(LAST / "out", tmp_path / "out")
    assert main(["fit", SAMPLE, "--text", "text", "--budget", "5", "--out", str(out)]) == 0
    for table in (table for release in RELEASES for table in release.glob("out/*.csv")):
        assert columns(table) <= columns(out / table.name), table


@pytest.mark.parametrize("name", ["relabel.csv", "spot_check.csv"])
def test_a_stored_worklist_is_read_as_gold_once_it_is_filled_in(name, tmp_path):
    filled = pd.read_csv(LAST / "out" / name).assign(label="neutral")
    filled.to_csv(tmp_path / name, index=False)
    assert main(["fit", SAMPLE, "--gold", str(tmp_path / name), "--out", str(tmp_path / "o")]) == 0
    items = pd.read_csv(tmp_path / "o" / "items.csv").query("gold")
    assert set(items["item"]) == set(filled["item"]) and set(items["label"]) == {"neutral"}


@pytest.mark.parametrize("release", RELEASES[1:], ids=lambda path: path.name)
def test_predict_gives_the_same_labels_from_a_stored_folder(release, tmp_path):
    out = tmp_path / "labels.csv"
    assert main(["predict", str(release / "out"), str(release / "new.csv"), "--out", str(out)]) == 0
    then = pd.read_csv(release / "labels.csv")
    pd.testing.assert_frame_equal(pd.read_csv(out)[then.columns], then)


def test_a_stored_tagger_finds_the_same_spans(tmp_path):
    out = tmp_path / "spans.jsonl"
    assert main(["predict", str(LAST / "entities"), str(LAST / "new.txt"), "--out", str(out)]) == 0
    assert json.loads(out.read_text()) == json.loads((LAST / "spans.jsonl").read_text())


@pytest.mark.parametrize("name", ["consensus.jsonl", "consensus.conll"])
def test_a_stored_consensus_on_entities_can_be_fitted_again(name, tmp_path):
    stored = LAST / "entities"
    assert main(["fit", str(stored / name), "--out", str(tmp_path)]) == 0
    assert (tmp_path / "consensus.conll").read_bytes() == (stored / "consensus.conll").read_bytes()
    for table in stored.glob("*.csv"):
        assert columns(table) <= columns(tmp_path / table.name), table


def test_a_stored_run_keeps_its_other_rows_and_their_provenance(tmp_path):
    out = shutil.copytree(LAST / "results", tmp_path / "results")
    flags = "--only", "table1", "--datasets", "Iris", "--out", str(out), "--force"  # no checksums
    assert main(["reproduce", *flags]) == 0
    assert (out / "table1.csv").read_text() == (LAST / "results/table1.csv").read_text()
    now, then = (json.loads((f / "provenance.json").read_text()) for f in (out, LAST / "results"))
    assert now.pop("Table 1 (Iris)").keys() >= then.pop("Table 1 (Iris)").keys()
    assert now == then


def read_record(path):
    return pickle.loads(gzip.decompress(path.read_bytes()))


def open_stored(content, folder):
    (folder / "model").write_bytes(content)
    return load_pickle(folder / "model")


def assert_same(now, then):
    if isinstance(then, dict):  # a table, which may have gained columns
        assert now.index.tolist() == then["index"]
        for name, column in zip(then["columns"], zip(*then["data"], strict=True), strict=True):
            assert_same(now[name], list(column))
    elif np.asarray(now).dtype.kind == "f":
        np.testing.assert_allclose(now, then, rtol=1e-9)
    else:
        assert np.asarray(now).tolist() == then


def assert_as_recorded(model, record):
    order = pd.Index(model.classes_).get_indexer(record["attributes"]["classes_"])
    now = {name: getattr(model, name) for name in record["attributes"]}
    now |= {name: getattr(model, name)(*given) for name, (given, _) in record["calls"].items()}
    then = record["attributes"] | {name: result for name, (_, result) in record["calls"].items()}
    for name, value in now.items():
        for axis in CLASS_AXES.get(name, []):
            value = np.take(value, order, axis)
        assert_same(value, then[name])


@pytest.mark.parametrize("kind", ["pickle", "joblib"])
@pytest.mark.parametrize("path", PICKLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_model_opens_whole_and_predicts_the_same(path, kind, tmp_path):
    record = read_record(path)
    model = open_stored(record[kind], tmp_path)
    assert_as_recorded(model, record)
    assert_as_recorded(open_stored(pickle.dumps(model), tmp_path), record)  # upgraded only once
    assert repr(clone(model)) == repr(model)


@pytest.mark.parametrize("path", LABELLERS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_saved_labeller_opens_whole_and_predicts_the_same(path):
    assert_as_recorded(Labeller.load(path), read_record(path.with_suffix(".pickle.gz")))


@each_release
def test_a_stored_model_can_be_reported_on(release, tmp_path):
    record = read_record(release / "CrowdClassifier_declared_order.pickle.gz")
    model = open_stored(record["pickle"], tmp_path)
    answers = Answers.from_matrix(record["calls"]["score"][0][1])
    items, annotators = report.item_table(model, answers), report.annotator_table(model, answers)
    assert items["label"].tolist() == record["attributes"]["consensus_"]
    assert annotators["advice"].isin(["keep", "review", "drop"]).all()
    assert "Old labels" in report.render(model, answers, items, annotators, "Old labels", "")


@pytest.mark.parametrize("compress", ["zlib", "gzip", "bz2", "lzma", "xz"])
def test_a_compressed_file_opens(compress, tmp_path):
    joblib.dump({"weights": np.arange(3)}, tmp_path / "stored", compress=(compress, 3))
    assert load_pickle(tmp_path / "stored")["weights"].tolist() == [0, 1, 2]


def test_every_model_of_each_release_is_pinned():
    kinds = {(path.parent, re.split("[._]", path.name)[0]) for path in PICKLES}
    assert [sum(folder == release for folder, _ in kinds) for release in RELEASES] == [7, 9, 9]
