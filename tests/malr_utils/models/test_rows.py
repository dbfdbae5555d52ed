"""Answers must meet the right rows of features, and a refit must forget the last fit."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    cross_val_predict,
    cross_val_score,
    permutation_test_score,
    train_test_split,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from malr_crowd import CrowdClassifier
from malr_utils import MALR, Answers, LocalMALR, MajorityVoteLR, Raykar
from malr_utils.simulate import hide, label_flips

every_model = pytest.mark.parametrize(
    "model", [MALR(), LocalMALR(), Raykar(), MajorityVoteLR(), CrowdClassifier()], ids=str
)
rng = np.random.default_rng(0)
TRUTH = rng.integers(3, size=90)
ITEMS = pd.Index([f"item {n}" for n in range(90)], name="item")
X = pd.DataFrame(3 * np.eye(3)[TRUTH] + rng.normal(size=(90, 3)), ITEMS)
Y = pd.DataFrame(hide(label_flips(TRUTH, 3, [0.1, 0.2, 0.2, 0.3], rng), 0.8, rng), ITEMS)
PIVOTED = Y.sort_index()  # "item 10" now comes before "item 2"
NAMINGS = {
    "text": ITEMS,
    "ids": pd.Index(1000 + 7 * rng.permutation(90)),
    "shuffled row numbers": pd.Index(rng.permutation(90)),
    "named numbers": pd.Index(rng.permutation(90), name="item"),
}
every_naming = pytest.mark.parametrize("names", NAMINGS.values(), ids=NAMINGS)


def scaled(model):
    return make_pipeline(StandardScaler(), clone(model))


@every_model
@every_naming
def test_a_table_in_another_order_is_refused_and_answers_are_joined_by_name(model, names):
    features, table = X.set_axis(names), Y.set_axis(names).sort_index()
    with pytest.raises(ValueError, match=r"y.loc\[X.index\]"):
        clone(model).fit(features, table)
    answers = Answers.from_matrix(table.rename_axis("item"))
    assert clone(model).fit(features, answers).score(features, TRUTH) > 0.9


@pytest.mark.parametrize("names", [NAMINGS["text"], NAMINGS["ids"]], ids=["text", "ids"])
@pytest.mark.parametrize("table", [pd.DataFrame, Answers.from_matrix])
@pytest.mark.parametrize(
    "last", [MALR(), GridSearchCV(MALR(), {"prior_sd": [2]}, cv=KFold(3))], ids=["model", "search"]
)
def test_names_that_a_pipeline_has_dropped_are_an_error_whose_remedy_works(names, table, last):
    features, answers = X.set_axis(names), Y.set_axis(names).sort_index()
    with pytest.raises(ValueError, match=r"align\(X.index"):
        scaled(last).fit(features, table(answers))
    for in_order in answers.loc[names].to_numpy(), Answers.from_matrix(answers).align(names):
        assert scaled(last).fit(features, in_order).score(features, TRUTH) > 0.9


def test_a_pipeline_that_keeps_the_names_takes_a_table_in_their_order():
    pipeline = scaled(MALR()).set_output(transform="pandas")
    assert cross_val_score(pipeline, X, Y, cv=KFold(3)).min() > 0.6


@every_naming
def test_cross_validation_refuses_another_order_and_its_remedy_works(names):
    features, answers = X.set_axis(names), Y.set_axis(names).sort_index()
    cv = KFold(3, shuffle=True, random_state=0)
    with pytest.raises(ValueError, match=r"y.loc\[X.index\]"):
        cross_val_score(MALR(), features, answers, cv=cv)
    scores = cross_val_score(MALR(), features, answers.loc[features.index], cv=cv)
    np.testing.assert_allclose(scores, cross_val_score(MALR(), X.to_numpy(), Y.to_numpy(), cv=cv))


def test_a_permutation_test_s_shuffle_is_never_undone():
    """Shuffled within groups, each fold keeps its items, so a join by name would restore them."""

    def p_value(features, answers):
        options = {"groups": np.arange(90) % 3, "cv": GroupKFold(3), "n_permutations": 9}
        return permutation_test_score(MALR(), features, answers, **options)[2]

    assert p_value(X, Y.to_numpy()) == p_value(X.to_numpy(), Y.reset_index(drop=True)) == 0.1
    assert p_value(X.to_numpy(), Answers.from_matrix(Y).align(X.index)) == 0.1
    for named in Y, Answers.from_matrix(Y):
        with pytest.raises(ValueError, match="to_numpy"):
            p_value(X, named)


@pytest.mark.parametrize(
    ("features", "answers"),
    [
        (X.reset_index(drop=True), PIVOTED),
        (X.rename(index=str.upper), PIVOTED),
        (X.to_numpy(), PIVOTED[0]),
        (X.to_numpy(), Answers.from_matrix(PIVOTED)),
        (X.reset_index(drop=True), Y.reset_index(drop=True).sample(frac=1, random_state=0)),
        (X.reset_index(drop=True).sample(frac=1, random_state=0), Y.reset_index(drop=True)),
    ],
    ids=["X numbered", "other names", "a vector", "Answers", "y shuffled", "X shuffled"],
)
def test_an_order_in_doubt_is_refused_in_fit_and_in_score(features, answers):
    with pytest.raises(ValueError, match="X.index"):
        MALR().fit(features, answers)
    with pytest.raises(ValueError, match="X.index"):
        MALR().fit(X, Y).score(features, answers)


NUMBERED = pd.RangeIndex(1, 91, name="item")
LOC, ALIGN = "y.loc[X.index]", "Answers.from_matrix(y).align(X.index)"


@pytest.mark.parametrize(
    ("in_pipeline", "features", "answers", "line"),
    [
        (False, X, PIVOTED, LOC),
        (False, X, PIVOTED[10:], ALIGN),
        (False, X.set_axis(NUMBERED)[::-1], Y.set_axis(NUMBERED), LOC),
        (False, X.set_axis(NUMBERED)[::-1], Y.set_axis(NUMBERED.astype(str)), ALIGN),
        (False, X.reset_index(drop=True), Y.reset_index(drop=True).drop([3, 9]), ALIGN),
        (True, X.set_axis(NUMBERED)[::-1], Y.set_axis(NUMBERED), ALIGN),
    ],
    ids=["sorted", "fewer", "ids", "ids as text", "fewer numbers", "pipeline"],
)
def test_the_error_s_line_works_and_keeps_gold_on_its_items(in_pipeline, features, answers, line):
    model = scaled(CrowdClassifier()) if in_pipeline else CrowdClassifier()
    with pytest.raises(ValueError, match="X.index") as refusal:
        model.fit(features, answers)
    assert line in str(refusal.value)
    mended = eval(line, {"X": features, "y": answers, "Answers": Answers})
    truth = pd.Series(TRUTH, X[0]).loc[features[0]].set_axis(features.index)
    last, gold = (model[-1], "crowdclassifier__gold") if in_pipeline else (model, "gold")
    model.fit(features, mended, **{gold: truth[20:50].to_dict()})
    assert (last.consensus_ == truth)[20:50].all() and (last.consensus_ == truth).mean() > 0.9


def test_ids_in_order_may_be_numbers_on_one_side_and_text_on_the_other():
    features = X.set_axis(NUMBERED)
    assert MALR().fit(features, Y.set_axis(NUMBERED.astype(str))).score(features, TRUTH) > 0.9


@pytest.mark.parametrize("features", [X, X.to_numpy(), X.reset_index(drop=True)])
def test_row_numbers_are_not_names(features):
    numbered = Y.reset_index(drop=True)
    search = GridSearchCV(scaled(MALR()), {"malr__prior_sd": [1]}, cv=KFold(3), error_score="raise")
    assert search.fit(features, numbered).best_score_ > 0.6
    train, test, train_answers, test_answers = train_test_split(features, numbered, random_state=0)
    assert scaled(MALR()).fit(train, train_answers).score(test, test_answers) > 0.6


def test_rows_that_were_shuffled_or_split_together_go_by_position():
    order = np.random.default_rng(1).permutation(90)
    features, answers = (table.reset_index(drop=True).iloc[order] for table in (X, Y))
    assert scaled(MALR()).fit(features, answers).score(features, TRUTH[order]) > 0.9
    search = GridSearchCV(scaled(MALR()), {"malr__prior_sd": [2]}, cv=KFold(2), error_score="raise")
    in_order = features.sort_index(), answers.sort_index()
    nested = cross_val_score(search, *in_order, cv=KFold(2), error_score="raise")
    assert nested.tolist() == cross_val_score(search, X, Y.to_numpy(), cv=KFold(2)).tolist()


@every_model
@pytest.mark.parametrize("n_annotators", [3, 4])  # with three, the wrong table has the right shape
def test_probabilities_from_recoded_answers_are_refused(model, n_annotators):
    answers = Y.iloc[:, :n_annotators]
    with pytest.raises(ValueError, match="params="):
        cross_val_predict(scaled(model), X, answers, method="predict_proba", cv=KFold(3))


def test_labels_and_a_vector_need_no_recipe():
    assert (
        cross_val_predict(MALR(), X, Y.fillna(0).astype(int), cv=KFold(3)) == TRUTH
    ).mean() > 0.8
    proba = cross_val_predict(MALR(), X, TRUTH, method="predict_proba")
    assert (proba.argmax(axis=1) == TRUTH).mean() > 0.9


@every_model
def test_the_documented_way_to_held_out_probabilities_when_a_fold_lacks_a_class(model):
    rare = Y.copy()
    rare.iloc[0, 0] = -5
    answers = Answers.from_matrix(rare.sort_index()).align(X.index)
    proba = cross_val_predict(model, X, params={"y": answers}, method="predict_proba", cv=KFold(3))
    first_fold = clone(model).set_params(classes=[-5, 0, 1, 2]).fit(X[30:], Y[30:])
    assert proba.shape == (90, 4)
    np.testing.assert_allclose(proba[:30], first_fold.predict_proba(X[:30]), atol=1e-4)


def test_a_refit_keeps_nothing_of_the_last_fit():
    model = MALR().fit(X, Y).set_params(estimator=GaussianNB()).fit(X.to_numpy(), Y.to_numpy())
    assert not {"coef_", "intercept_", "feature_names_in_"} & set(vars(model))
    model.set_params(estimator=None).fit(X, Y, start=model)
    assert not hasattr(model, "estimator_")
    np.testing.assert_allclose(model.fit(X, Y, start=model).coef_, MALR().fit(X, Y).coef_, 1e-3)
