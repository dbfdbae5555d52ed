"""The optional encoder: its cache and its guards with a stand-in, and then the real one."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from malr_crowd import Labeller
from malr_crowd.commands.main import main
from malr_crowd.labelling import encoder
from malr_utils.data.turk import load_sentiment

E5 = "intfloat/e5-small-v2"
LONG = Path(__file__).parents[2] / "samples" / "long.csv"
TEXTS = [f"{word} {'z' * n}" for n in range(1, 16) for word in ("aaa", "bbb")]
LABELS = [text[0] for text in TEXTS]


class LetterCounts:
    """Stands in for a network, and remembers what it was asked."""

    def __init__(self):
        self.letters, self.asked = "abz", []

    def encode(self, texts, show_progress_bar):
        self.asked += [text for text in texts if encoder.PROBE not in text]
        return np.array([[text.count(letter) for letter in self.letters] for text in texts])


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(encoder, "data_dir", lambda: tmp_path)
    return tmp_path / "features" / "vectors.sqlite"


@pytest.fixture
def network(monkeypatch):
    network = LetterCounts()
    monkeypatch.setattr(encoder, "load_network", lambda name: network)
    monkeypatch.setattr(encoder.Encoder, "batch_size", 4)
    return network


def test_each_text_is_encoded_once_even_across_runs(network, tmp_path):
    fitted = Labeller(embed="some/model").fit(TEXTS * 2, LABELS * 2)
    fitted.save(tmp_path)
    new = ["bbbb", *TEXTS]
    proba = Labeller.load(tmp_path).predict_proba(new)
    np.testing.assert_array_equal(proba, fitted.predict_proba(new))
    assert fitted.predict(new).tolist() == ["b", *LABELS]
    assert sorted(network.asked) == sorted(new)


def test_e5_gets_its_prefix_wherever_it_moves(network, tmp_path):
    Labeller(embed=E5).fit(TEXTS, LABELS).save(tmp_path)
    Labeller.load(tmp_path, embed="a/copy").predict(["ab"])
    assert network.asked[-1] == "query: ab"


def test_a_changed_encoder_is_refused_and_shares_no_vectors(network, tmp_path):
    Labeller(embed="some/model").fit(TEXTS, LABELS).save(tmp_path)
    network.letters = "baz"
    with pytest.raises(ValueError, match="gives other vectors"):
        Labeller.load(tmp_path).predict(TEXTS)
    Labeller(embed="some/model").fit(TEXTS, LABELS)
    assert len(network.asked) == 2 * len(TEXTS)


def test_a_damaged_cache_costs_only_time(network, cache):
    cache.parent.mkdir()
    cache.write_text("not a database, " * 20)
    with pytest.warns(UserWarning, match="without the cache"):
        assert Labeller(embed="some/model").fit(TEXTS, LABELS).score(TEXTS, LABELS) == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--text", "text", "--embed", E5], 'pip install "sentence-transformers'),
        (["--text", "text", "--embed", "./absent"], "neither a folder nor a name"),
        (["--embed", E5], "--embed needs --text"),
    ],
)
def test_the_command_says_what_is_missing(tmp_path, monkeypatch, capsys, flags, message):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert main(["fit", str(LONG), *flags, "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_nothing_else_imports_it():
    code = (
        "import sys, malr_crowd.commands.fit;"
        "assert not {'torch', 'sentence_transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.fixture(scope="module")
def e5(give_up):
    """The one download that tests make."""
    if not find_spec("sentence_transformers"):
        give_up(f"needs the encoder: {encoder.INSTALL}")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MALR_OFFLINE")
        try:
            return encoder.load_network(E5)
        except ValueError as error:
            give_up(f"needs to download the encoder. {error}")


@pytest.mark.needs("sentiment")
def test_the_real_encoder_by_name_and_from_a_folder(e5, tmp_path):
    data, folder = load_sentiment(), tmp_path / "moved"
    train = data.train["text"].sample(200, random_state=0)
    test = data.test["text"].sample(150, random_state=0)
    answers = data.answers.to_frame().join(train, on="item", how="inner")
    answers.to_csv(given := tmp_path / "answers.csv", index=False)
    test.rename_axis("item").to_csv(new := tmp_path / "new.csv")
    e5.save(str(folder))

    def labels(fit_flags, predict_flags):
        out = tmp_path / "labels.csv"
        assert main(["fit", str(given), "--text", "text", "--out", str(tmp_path), *fit_flags]) == 0
        assert main(["predict", str(tmp_path), str(new), "--out", str(out), *predict_flags]) == 0
        return pd.read_csv(out, index_col="item")["label"]

    gold = data.test_gold[test.index]
    encoded = (labels(["--embed", E5], ["--embed", str(folder)]) == gold).mean()
    assert encoded > max(0.75, (labels([], []) == gold).mean() + 0.1)


def test_a_model_with_code_of_its_own_is_refused(e5, tmp_path):
    marker = tmp_path / "ran"
    (tmp_path / "custom.py").write_text(f"open({str(marker)!r}, 'w').close()\nclass Own: ...")
    module = {"idx": 0, "name": "0", "path": "", "type": "custom.Own"}
    (tmp_path / "modules.json").write_text(json.dumps([module]))
    with pytest.raises(ValueError, match="code of its own"):
        encoder.load_network(str(tmp_path))
    assert not marker.exists()
