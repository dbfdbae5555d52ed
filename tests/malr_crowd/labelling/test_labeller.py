"""From raw texts or numbers to predictions, and through the saved file."""

import io
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_score

from malr_crowd import Labeller, read_answers
from malr_crowd.labelling import labeller as module
from malr_crowd.labelling import saved
from malr_crowd.labelling.text import tfidf

RNG = np.random.default_rng(0)
TRUTH = RNG.choice(["bad", "good"], 90, p=[0.3, 0.7])
WORDS = {"good": ["fine", "café", "superb"], "bad": ["dull", "awful", "poor"]}
ITEMS = [f"i{n}" for n in range(90)]
TEXTS = pd.Series([f"a {RNG.choice(WORDS[t])} film" for t in TRUTH], ITEMS, name="review")
NUMBERS = pd.DataFrame({"x": 4.0 * (TRUTH == "good"), "y": 0}, ITEMS) + RNG.normal(size=(90, 2))
MATRIX = np.where(RNG.random((90, 3)) < 0.8, TRUTH[:, None], RNG.choice(["bad", "good"], (90, 3)))
ANSWERS = read_answers(
    pd.DataFrame(MATRIX).assign(item=ITEMS).melt("item", var_name="annotator", value_name="label")
)


@pytest.fixture(scope="module")
def on_texts():
    return Labeller().fit(TEXTS[::-1], ANSWERS)


@pytest.fixture(scope="module")
def on_numbers():
    return Labeller().fit(NUMBERS, ANSWERS)


def test_texts_are_joined_by_item_and_new_ones_get_labels(on_texts):
    table = on_texts.label({"a": "Superb!", "b": "so dull"})
    assert table.columns.tolist() == ["item", "label", "confidence", "p_bad", "p_good", "reason"]
    assert table[["item", "label"]].to_numpy().tolist() == [["a", "good"], ["b", "bad"]]
    assert on_texts.score(TEXTS, TRUTH) == 1
    features = tfidf().fit_transform(TEXTS)
    np.testing.assert_allclose(
        on_texts.predict_proba(TEXTS), on_texts.model_.predict_proba(features)
    )


def test_any_container_and_any_batch_size_give_the_same(on_texts, monkeypatch):
    expected = on_texts.predict_proba(TEXTS)
    monkeypatch.setattr(module, "BATCH", 7)
    decomposed = TEXTS.str.normalize("NFD")
    for texts in list(TEXTS), iter(TEXTS), TEXTS.to_numpy(str), TEXTS.to_frame(), decomposed:
        np.testing.assert_array_equal(on_texts.predict_proba(texts), expected)
    assert on_texts.label([]).shape == (0, 6)


def test_a_text_that_says_nothing_gets_the_shares_and_no_label(on_texts):
    texts = ["dul", None, " ", "好"]
    assert on_texts.predict(texts).tolist() == ["bad", None, None, None]
    shares = on_texts.predict_proba(texts)[1:, 1]
    np.testing.assert_allclose(shares, np.mean(TRUTH == "good"), atol=0.05)
    assert on_texts.score(texts, ["bad", "good", "good", "other"]) == 0.25


def test_texts_without_spaces_need_no_word_in_common(tmp_path):
    texts = [f"{'很好' if t == 'good' else '太差'}{chr(0x4E00 + n)}" for n, t in enumerate(TRUTH)]
    Labeller().fit(texts, MATRIX).save(tmp_path)
    assert Labeller.load(tmp_path).predict(["真的太差", "很好看"]).tolist() == ["bad", "good"]
    with pytest.raises(ValueError, match="texts.*in common"):
        Labeller().fit(["fine", "dull"], ["good", "bad"])


def test_the_truth_is_no_feature_but_its_namesakes_are(on_numbers):
    X = NUMBERS.assign(is_gold=TRUTH == "good", label=TRUTH)
    with pytest.warns(UserWarning, match="Did not learn from 'is_gold', 'label',"):
        labeller = Labeller().fit(X, ANSWERS)
    np.testing.assert_array_equal(labeller.predict_proba(X), on_numbers.predict_proba(NUMBERS))


def test_a_declared_order_of_classes_misleads_no_scorer(on_numbers, tmp_path):
    Labeller(classes=["good", "bad"]).fit(NUMBERS, ANSWERS).save(tmp_path)
    labeller, scorer = Labeller.load(tmp_path), get_scorer("neg_log_loss")
    assert scorer(labeller, NUMBERS, TRUTH) == pytest.approx(
        scorer(on_numbers, NUMBERS, TRUTH), abs=1e-3
    )
    table = labeller.label(NUMBERS).filter(like="p_")
    assert table.columns.tolist() == ["p_good", "p_bad"]
    np.testing.assert_array_equal(table["p_bad"], labeller.predict_proba(NUMBERS)[:, 0])


def test_columns_are_found_by_name(on_numbers):
    expected = on_numbers.predict_proba(NUMBERS)
    for table in NUMBERS[["y", "x"]].assign(note="extra"), NUMBERS.to_numpy().tolist():
        np.testing.assert_allclose(on_numbers.predict_proba(table), expected)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (NUMBERS.rename(columns={"x": "z"}), "needs the columns 'x'.* 'z', 'y'"),
        (np.ones((2, 3)), "2 features, and the new items 3"),
        (NUMBERS.assign(y=np.nan), "'y' of item 'i0'"),
        (["a text"], "fitted on a table of numbers"),
        ("a text", "must be a list"),
        ([1.0, 2.0], "Pass numbers as a table"),
    ],
)
def test_wrong_items_are_refused(on_numbers, new, message):
    with pytest.raises(ValueError, match=message):
        on_numbers.predict(new)


def test_it_says_when_its_estimate_is_no_comfort(on_numbers):
    assert on_numbers.describe().endswith("%.")
    assert "not clearly better" in Labeller().fit(NUMBERS[["y"]], ANSWERS).describe()
    assert "single answer" in Labeller().fit(NUMBERS, MATRIX[:, 0]).describe()


def test_with_too_few_items_to_tell_the_features_still_choose_but_claim_nothing():
    table = Labeller().fit([[1, 0], [0, 1]], ["good", "bad"]).label([[0.9, 0], [0, 0.9]])
    assert table["label"].tolist() == ["good", "bad"] and table["confidence"].max() < 0.55


def test_scikit_learn_can_clone_and_split_it(on_texts):
    assert cross_val_score(Labeller(), list(TEXTS), MATRIX, cv=2).mean() > 0.8
    with pytest.raises(NotFittedError):
        clone(on_texts).predict(["fine"])


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (TEXTS, ANSWERS),
        (NUMBERS, MATRIX == "good"),
        (NUMBERS.to_numpy(), 0.5 + (MATRIX == "good")),
        (sparse.csr_matrix(NUMBERS), 7 * (MATRIX == "good")),
    ],
)
def test_the_saved_model_predicts_exactly_the_same(tmp_path, X, y):
    fitted = Labeller().fit(X, y)
    fitted.save(tmp_path / "new")
    loaded = Labeller.load(tmp_path / "new")
    pd.testing.assert_frame_equal(loaded.label(X), fitted.label(X), check_exact=True)
    assert loaded.unseen_accuracy_ == fitted.unseen_accuracy_
    loaded.save(tmp_path / "again.npz")
    assert (tmp_path / "again.npz").read_bytes() == (tmp_path / "new" / saved.FILE).read_bytes()


def test_damage_anywhere_is_refused_or_harmless(on_numbers, tmp_path):
    on_numbers.save(file := tmp_path / "model.npz")
    whole, expected, refused = file.read_bytes(), on_numbers.predict_proba(NUMBERS), 0
    flipped = [whole[:n] + bytes([whole[n] ^ 4]) + whole[n + 1 :] for n in range(0, len(whole), 7)]
    for content in b"", whole[:-30], pickle.dumps(on_numbers), *flipped:
        file.write_bytes(content)
        try:
            np.testing.assert_array_equal(Labeller.load(file).predict_proba(NUMBERS), expected)
        except ValueError as error:
            assert "model.npz is damaged" in str(error)
            refused += 1
    assert refused > len(flipped) / 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2 .* Upgrade"),
        ({"format": "other"}, "not a saved model"),
        ({"classes": ["a", "b", "c"]}, "coef has the shape"),
        ({"classes": "ab"}, "classes are not a list"),
        ({"features": "images"}, "kind of features is unknown"),
        ({"word_terms": ["one"]}, "word_idf has the shape"),
        ({"intercept": np.array([0, np.nan])}, "intercept is not all numbers"),
        ({"intercept": np.array([{}, {}])}, "allow_pickle"),
    ],
)
def test_a_file_that_is_whole_but_wrong_is_refused(on_texts, tmp_path, change, message):
    on_texts.save(tmp_path)
    with zipfile.ZipFile(tmp_path / saved.FILE) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    [(name, value)] = change.items()
    if isinstance(value, np.ndarray):
        np.save(content := io.BytesIO(), value)
        members[f"{name}.npy"] = content.getvalue()
    else:
        members[saved.HEADER] = json.dumps(json.loads(members[saved.HEADER]) | change)
    with zipfile.ZipFile(tmp_path / saved.FILE, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    with pytest.raises(ValueError, match=message):
        Labeller.load(tmp_path)


def test_repeated_texts_come_with_a_caveat_that_is_saved(on_texts, tmp_path):
    on_texts.save(tmp_path)
    assert f"{90 - TEXTS.nunique()} of the 90 texts repeat" in Labeller.load(tmp_path).describe()
    assert "repeat" not in Labeller().fit(TEXTS + " " + TEXTS.index, ANSWERS).describe()
