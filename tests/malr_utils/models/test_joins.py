"""Answers must meet the right rows of features, and a refit must forget the last fit."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from malr_crowd import CrowdClassifier
from malr_utils import MALR, Answers, LocalMALR, MajorityVoteLR, Raykar
from malr_utils.simulate import hide, label_flips

pytestmark = pytest.mark.filterwarnings("error:y's rows are joined by position")
every_model = pytest.mark.parametrize(
    "model", [MALR(), LocalMALR(), Raykar(), MajorityVoteLR(), CrowdClassifier()], ids=str
)
rng = np.random.default_rng(0)
TRUTH = rng.integers(3, size=90)
ITEMS = pd.Index([f"item {n}" for n in range(90)], name="item")
X = pd.DataFrame(3 * np.eye(3)[TRUTH] + rng.normal(size=(90, 3)), ITEMS)
Y = pd.DataFrame(hide(label_flips(TRUTH, 3, [0.1, 0.2, 0.2, 0.3], rng), 0.8, rng), ITEMS)
PIVOTED = Y.sort_index()  # "item 10" now comes before "item 2"


@every_model
def test_a_pipeline_that_loses_the_names_warns_and_each_remedy_works(model):
    pipeline = make_pipeline(StandardScaler(), clone(model))
    with pytest.warns(UserWarning, match="set_output"):
        assert pipeline.fit(X, PIVOTED).score(X, TRUTH) < 0.8
    assert pipeline.fit(X, PIVOTED.loc[X.index].to_numpy()).score(X, TRUTH) > 0.9
    assert pipeline.fit(X, Answers.from_matrix(PIVOTED).align(X.index)).score(X, TRUTH) > 0.9
    assert pipeline.set_output(transform="pandas").fit(X, PIVOTED).score(X, TRUTH) > 0.9


@pytest.mark.parametrize(
    ("features", "answers"),
    [
        (X.reset_index(drop=True), PIVOTED),
        (X.rename(index=str.upper), PIVOTED),
        (X.to_numpy(), PIVOTED[0]),
        (X.to_numpy(), Y.set_axis(pd.RangeIndex(90, name="id"))),
    ],
    ids=["X has no names", "X has other names", "one annotator", "numbers as names"],
)
def test_names_that_cannot_be_checked_warn_in_fit_and_in_score(features, answers):
    with pytest.warns(UserWarning, match="joined by position"):
        model = MALR().fit(features, answers)
    with pytest.warns(UserWarning, match="joined by position"):
        model.score(features, answers)


def test_row_numbers_are_not_names():
    search = GridSearchCV(MALR(), {"prior_sd": [1]}, cv=KFold(3), error_score="raise")
    assert search.fit(X.to_numpy(), Y.reset_index(drop=True)).best_score_ > 0.6


@every_model
@pytest.mark.parametrize("answers", [Y, Answers.from_matrix(Y)], ids=["matrix", "Answers"])
def test_the_documented_way_to_held_out_probabilities(model, answers):
    proba = cross_val_predict(model, X, params={"y": answers}, method="predict_proba", cv=KFold(3))
    assert proba.shape == (90, 3)
    first_fold = clone(model).fit(X[30:], Y[30:]).predict_proba(X[:30])
    np.testing.assert_allclose(proba[:30], first_fold, atol=1e-4)


def test_a_refit_keeps_nothing_of_the_last_fit():
    model = MALR().fit(X, Y).set_params(estimator=GaussianNB()).fit(X.to_numpy(), Y.to_numpy())
    assert not {"coef_", "intercept_", "feature_names_in_"} & set(vars(model))
    model.set_params(estimator=None).fit(X, Y, start=model)
    assert not hasattr(model, "estimator_")
    np.testing.assert_allclose(model.fit(X, Y, start=model).coef_, MALR().fit(X, Y).coef_, 1e-3)
