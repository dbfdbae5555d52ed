"""Record what a release offers, for `test_release.py` to hold later code to.

Run from a checkout of that release: `PYTHONPATH=. python record.py FOLDER`.
"""

import argparse
import ast
import gzip
import inspect
import json
import pickle
import pkgutil
import re
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.naive_bayes import GaussianNB

import malr_utils
from malr_utils import MALR, CrowdClassifier, MajorityVoteLR, Raykar
from malr_utils.sequences import MACRF, LatentTruthCRF, MajorityVoteCRF, TaggedText

NAMED_IN_PROSE = [
    "malr_utils.cli:main",
    "malr_utils.experiments.audio:audio_agreement",
    "malr_utils.readers.names:ROLES",
]


def snippets():
    """The code of each notebook, and of each page of the docs."""
    for path in sorted(Path("notebooks").glob("*.ipynb")):
        cells = json.loads(path.read_text())["cells"]
        code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
        yield re.sub(r"(?m)^[%!].*", "", code)
    for path in [Path("README.md"), *sorted(Path("docs").glob("*.md"))]:
        yield "\n".join(re.findall(r"```python\n(.*?)```", path.read_text(), re.DOTALL))


def names():
    """Each public name, as "module:name"."""
    found = set(NAMED_IN_PROSE)
    modules = pkgutil.walk_packages(malr_utils.__path__, "malr_utils.")
    for module in ["malr_utils", *(module.name for module in modules)]:
        found |= {f"{module}:{name}" for name in getattr(import_module(module), "__all__", [])}
    for code in snippets():
        nodes, modules = list(ast.walk(ast.parse(code))), {}
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("malr_utils"):
                for alias in node.names:
                    found.add(name := f"{node.module}:{alias.name}")
                    if inspect.ismodule(value := look_up(name)):
                        modules[alias.asname or alias.name] = value.__name__
        for node in nodes:
            if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in modules:
                found.add(f"{modules[node.value.id]}:{node.attr}")
    return sorted(found)


def look_up(name):
    """What `from module import name` gives."""
    module, attribute = name.split(":")
    return getattr(__import__(module, fromlist=[attribute]), attribute)


def parameters(function):
    """Each parameter as "name", "name=" (optional) or "*name=" (by keyword only)."""
    return [
        "*" * (p.kind == p.KEYWORD_ONLY) + p.name + "=" * (p.default is not p.empty)
        for p in inspect.signature(function).parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]


def describe(value):
    """The parameters of a function, or of a class and each of its own public methods."""
    if inspect.isfunction(value):
        return {"": parameters(value)}
    if not inspect.isclass(value) or issubclass(value, Exception):
        return {}
    own = [vars(base) for base in value.__mro__ if base.__module__.startswith("malr_")]
    members = sorted({name for names in own for name in names if not name.startswith("_")})
    methods = [name for name in members if callable(getattr(value, name))]
    methods = [name for name in methods if not name.endswith("_request")]  # scikit-learn's own
    return {"": parameters(value)} | {name: parameters(getattr(value, name)) for name in methods}


def flags(command):
    parser = argparse.ArgumentParser()
    import_module(f"malr_utils.commands.{command}").add_arguments(parser)
    return sorted(set(re.findall(r"--[a-z-]+", parser.format_usage())))


def interface():
    return {
        "names": {name: describe(look_up(name)) for name in names()},
        "flags": {name: flags(name) for name in ("fit", "agreement", "reproduce", "fetch")},
        "targets": re.findall(r"(?m)^([a-z]+):.*## ", Path("Makefile").read_text()),
        "notebooks": sorted(path.name for path in Path("notebooks").glob("*.ipynb")),
        "columns": {
            path.stem: pd.read_csv(path, nrows=0).columns.tolist()
            for path in sorted(Path("results").glob("*.csv"))
        },
    }


def fitted_models():
    """Each model fitted to a few made-up answers, with the calls to repeat on it."""
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=40)
    X = np.eye(3)[truth] + rng.normal(0, 0.6, (40, 3))
    right = rng.random((40, 4)) < [0.9, 0.8, 0.7, 0.2]
    Y = np.where(right, truth[:, None], rng.integers(3, size=(40, 4)))
    Y = np.where(rng.random(Y.shape) < 0.8, np.array(["cat", "dog", "fox"])[Y], None)
    calls = {"predict": (X,), "predict_proba": (X,), "score": (X, Y)}
    for model in MALR(), MajorityVoteLR(), Raykar(), CrowdClassifier():
        yield type(model).__name__, model.fit(X, Y), calls
    yield "MALR_with_estimator", MALR(estimator=GaussianNB()).fit(X, Y), calls
    yield "CrowdClassifier_no_features", CrowdClassifier().fit(None, Y), {"score": (None, Y)}

    sentences = [["Ada", "saw", "Oslo"], ["Bo", "left", "Rome"], ["we", "saw", "Ada"]] * 2
    tags = [["B-PER", "O", "B-LOC"], ["B-PER", "O", "B-LOC"], ["O", "O", "B-PER"]] * 2
    text = TaggedText.from_tags(sentences, {"a": tags, "b": tags, "c": [["O"] * 3] * 6})
    for model in MACRF(), LatentTruthCRF(), MajorityVoteCRF():
        yield type(model).__name__, model.fit(text), {"predict": ([["Bo", "saw", "Rome"]],)}


def plain(value):
    """Lists and numbers, which no version of any library reads differently."""
    return value.to_dict("split") if isinstance(value, pd.DataFrame) else np.asarray(value).tolist()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    text = json.dumps(interface(), indent=1)
    one_line_lists = re.sub(r"\[\n[^]]*\]", lambda found: " ".join(found[0].split()), text)
    (folder / "interface.json").write_text(one_line_lists + "\n")
    for name, model, calls in fitted_models():
        fitted = [name for name in dir(model) if name.endswith("_") and not name.startswith("_")]
        values = {name: getattr(model, name) for name in fitted}
        kinds = np.ndarray | pd.DataFrame | list | float | int
        record = {
            "model": pickle.dumps(model),
            "calls": {k: (args, plain(getattr(model, k)(*args))) for k, args in calls.items()},
            "attributes": {k: plain(v) for k, v in values.items() if isinstance(v, kinds)},
        }
        (folder / f"{name}.pickle.gz").write_bytes(gzip.compress(pickle.dumps(record), mtime=0))
