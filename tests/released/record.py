"""Record what a release shows and stores, for `test_release.py` to hold later code to.

Run from a checkout of that release: `PYTHONPATH=. python /path/to/record.py FOLDER`.
"""

import gzip
import io
import json
import pickle
import re
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import malr_crowd
import malr_utils
from malr_crowd import sequences
from tests.malr_crowd import span_files

SAMPLE = str(Path(__file__).resolve().parents[1] / "samples" / "long.csv")
DECLARED = ["fox", "cat", "dog"]  # an order of classes that is not the sorted one


def made_up_crowd():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=40)
    X = np.eye(3)[truth] + rng.normal(0, 0.6, (40, 3))
    right = rng.random((40, 4)) < [0.9, 0.8, 0.7, 0.2]
    Y = np.where(right, truth[:, None], rng.integers(3, size=(40, 4)))
    Y = np.where(rng.random(Y.shape) < 0.8, np.array(["cat", "dog", "fox"])[Y], None)
    texts = [f"it {['purrs', 'barks', 'hunts'][k]} at {n % 7}" for n, k in enumerate(truth)]
    return X, Y, texts


def fitted_models():
    """Each model fitted to a few made-up answers, with the calls to repeat on it."""
    X, Y, texts = made_up_crowd()
    calls = {"predict": (X,), "predict_proba": (X,), "score": (X, Y)}
    papers = malr_utils.MALR, malr_utils.MajorityVoteLR, malr_utils.Raykar, malr_utils.LocalMALR
    for kind in *papers, malr_crowd.CrowdClassifier, malr_crowd.Labeller:
        yield kind.__name__, kind().fit(X, Y), calls
        yield f"{kind.__name__}_declared_order", kind(classes=DECLARED).fit(X, Y), calls
    yield "MALR_with_estimator", malr_utils.MALR(estimator=GaussianNB()).fit(X, Y), calls
    pipeline = make_pipeline(StandardScaler(), malr_crowd.CrowdClassifier())
    yield "CrowdClassifier_in_pipeline", pipeline.fit(X, Y), calls
    yield (
        "CrowdClassifier_no_features",
        malr_crowd.CrowdClassifier().fit(None, Y),
        {"score": (None, Y)},
    )
    calls = {"predict": (texts,), "predict_proba": (texts,)}
    yield "Labeller_of_texts", malr_crowd.Labeller().fit(texts, Y), calls

    sentences = [["Ada", "saw", "Oslo"], ["Bo", "left", "Rome"], ["we", "saw", "Ada"]] * 2
    tags = [["B-PER", "O", "B-LOC"], ["B-PER", "O", "B-LOC"], ["O", "O", "B-PER"]] * 2
    text = sequences.TaggedText.from_tags(sentences, {"a": tags, "b": tags, "c": [["O"] * 3] * 6})
    for kind in sequences.MACRF, sequences.LatentTruthCRF, sequences.MajorityVoteCRF:
        yield kind.__name__, kind().fit(text), {"predict": ([["Bo", "saw", "Rome"]],)}


def record_model(model, calls):
    fitted = [name for name in dir(model) if name.endswith("_") and not name.startswith("_")]
    values = {name: getattr(model, name, None) for name in fitted}
    kinds = np.ndarray | pd.DataFrame | list | float | int
    joblib.dump(model, dumped := io.BytesIO())
    return {
        "pickle": pickle.dumps(model),
        "joblib": dumped.getvalue(),
        "calls": {k: (args, plain(getattr(model, k)(*args))) for k, args in calls.items()},
        "attributes": {k: plain(v) for k, v in values.items() if isinstance(v, kinds)},
    }


def plain(value):
    """Lists and numbers, which no version of any library reads differently."""
    return value.to_dict("split") if isinstance(value, pd.DataFrame) else np.asarray(value).tolist()


def malr(*arguments):
    return subprocess.check_output([sys.executable, "-m", "malr_crowd", *arguments])


def run_commands(folder):
    """Keep what `malr fit` and `malr predict` write, for a table and for spans."""
    malr("fit", SAMPLE, "--text", "text", "--budget", "5", "--out", folder / "out")
    (folder / "new.csv").write_text("item,text\nn1,I love it\nn2,It broke at once\n")
    malr("predict", folder / "out", folder / "new.csv", "--out", folder / "labels.csv")
    with tempfile.TemporaryDirectory() as scratch:
        files = span_files.doccano(Path(scratch), span_files.made_up()[0])
        malr("fit", *files, "--out", folder / "entities")
    (folder / "new.txt").write_text("Ada Lovelace never went to Oslo on day 40 .\n")
    malr("predict", folder / "entities", folder / "new.txt", "--out", folder / "spans.jsonl")
    malr("reproduce", "--only", "table1", "--out", folder / "results")
    for page in folder.rglob("report.html"):  # no program reads it, and it holds local paths
        page.unlink()


def write_json(path, value):
    text = json.dumps(value, indent=1)
    path.write_text(re.sub(r"\[\n[^]]*\]", lambda found: " ".join(found[0].split()), text) + "\n")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    for name, model, calls in fitted_models():
        record = pickle.dumps(record_model(model, calls))
        (folder / f"{name}.pickle.gz").write_bytes(gzip.compress(record, mtime=0))
        if type(model).__name__ == "Labeller":
            model.save(folder / f"{name}.npz")
    tables = sorted(Path("results").glob("*.csv"))
    results = {path.name: pd.read_csv(path, nrows=0).columns.tolist() for path in tables}
    agreement = sorted(json.loads(malr("agreement", SAMPLE, "--json")))
    files = sorted(path.name for path in Path("results").glob("[!.]*.*"))
    columns = {"results": results, "agreement": agreement, "files": files}
    write_json(folder / "columns.json", columns)
    write_json(folder / "interface.json", import_module("shown").interface())
    run_commands(folder)
