import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from malr_crowd import CrowdClassifier
from malr_utils import MALR, Answers, LocalMALR, MajorityVoteLR, Raykar
from malr_utils.simulate import label_flips

PAPER_MODELS = [
    *(MALR(pi_update=update) for update in ("paper", "authors", "em")),
    LocalMALR(slope_sd=0.5, max_iter=10, tol=0),
    *(Raykar(smoothing=smoothing) for smoothing in (0, 1)),
    *(MajorityVoteLR(voting=voting) for voting in ("soft", "hard")),
]
every_model = pytest.mark.parametrize("model", [*PAPER_MODELS, CrowdClassifier()], ids=str)
paper_models = pytest.mark.parametrize("model", PAPER_MODELS, ids=str)


def draw(seed=0, n=120, pi=(0.9, 0.8, 0.5, 0.1), K=3, p_label=0.7):
    """Features and answers drawn from MA-LR's own generative story."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    proba = softmax(X @ rng.normal(0, 3, (3, K)), axis=1)
    reliable = (rng.random((n, len(pi), 1)) > proba.cumsum(axis=1)[:, None, :-1]).sum(axis=2)
    Y = np.where(rng.random(reliable.shape) < pi, reliable, rng.integers(K, size=reliable.shape))
    return X, np.where(rng.random(Y.shape) < p_label, Y, np.nan)


EXCEPTIONS = {
    "check_supervised_y_2d": "a column of labels is one annotator, so it earns no warning"
}


@parametrize_with_checks(
    [MALR(), LocalMALR(), Raykar(), MajorityVoteLR(), CrowdClassifier()],
    expected_failed_checks=lambda _: EXCEPTIONS,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(seed=st.integers(0, 9999), K=st.integers(2, 4))
def test_em_update_never_lowers_the_penalised_likelihood(seed, K):
    X, Y = draw(seed, n=50, K=K)
    model = MALR(pi_update="em", max_iter=25, tol=0).fit(X, Y)
    assert np.diff(model.history_).min() > -1e-8

    item, annotator = np.nonzero(~np.isnan(Y))
    p, pi = model.predict_proba(X)[item, Y[item, annotator].astype(int)], model.pi_[annotator]
    penalty = ((model.coef_**2).sum() + (model.intercept_**2).sum()) / (2 * 2.0**2)
    assert model.history_[-1] == pytest.approx(np.log(pi * p + (1 - pi) / K).sum() - penalty)


def test_em_update_recovers_pi():
    pi = (0.95, 0.7, 0.4, 0.05)
    model = MALR(pi_update="em").fit(*draw(n=6000, pi=pi))
    np.testing.assert_allclose(model.annotators_["pi"], pi, atol=0.04)


@pytest.mark.parametrize("update", ["paper", "authors"])
def test_pi_updates_follow_their_formulas(update):
    X, Y = draw()
    model = MALR(pi_update=update).fit(X, Y)
    for r, column in enumerate(Y.T):
        given = ~np.isnan(column)
        agrees, c = model.predict(X[given]) == column[given], model.predict_proba(X[given]).max(1)
        expected = agrees.mean() if update == "paper" else ((c * agrees).sum() / c.sum()) ** 2
        assert model.pi_[r] == pytest.approx(expected)


def test_soft_voting_is_logistic_regression_with_a_row_per_answer():
    X, Y = draw()
    item, annotator = np.nonzero(~np.isnan(Y))
    with_bias = np.column_stack([X, np.ones(len(X))])
    expected = LogisticRegression(C=4, fit_intercept=False, tol=1e-10)
    expected.fit(with_bias[item], Y[item, annotator])
    proba = MajorityVoteLR().fit(X, Y).predict_proba(X)
    np.testing.assert_allclose(proba, expected.predict_proba(with_bias), atol=1e-4)


def test_raykar_recovers_a_biased_annotator():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=3000)
    Y = label_flips(truth, 3, [0.1, 0.2, 0.2, 0], rng)
    Y[:, 3] = np.where(truth == 2, 0, truth)
    model = Raykar().fit(rng.normal(np.eye(3)[truth] * 2), Y)
    np.testing.assert_allclose(model.confusion_[3], [[1, 0, 0], [0, 1, 0], [1, 0, 0]], atol=0.03)


@every_model
def test_accuracy_column_estimates_the_share_of_right_answers(model):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=1500)
    Y = label_flips(truth, 3, [0.05, 0.1, 0.2, 0.3, 2 / 3], rng)
    table = clone(model).fit(rng.normal(np.eye(3)[truth] * 2), Y).annotators_
    np.testing.assert_allclose(table["accuracy"], (truth[:, None] == Y).mean(axis=0), atol=0.04)


@every_model
def test_the_order_of_classes_and_annotators_does_not_matter(model):
    X, Y = draw()
    first, second = clone(model).fit(X, Y), clone(model).set_params(classes=[2, 0, 1])
    second.fit(X, Y[:, ::-1])
    in_sorted_order = np.argsort(second.classes_)
    np.testing.assert_allclose(
        second.predict_proba(X)[:, in_sorted_order], first.predict_proba(X), atol=2e-3
    )
    np.testing.assert_array_equal(first.consensus_, second.consensus_)


@paper_models
def test_sparse_features_give_the_dense_result(model):
    X, Y = draw()
    proba = clone(model).fit(sparse.csr_matrix(X), Y).predict_proba(sparse.coo_array(X))
    np.testing.assert_allclose(proba, clone(model).fit(X, Y).predict_proba(X), atol=1e-4)


@every_model
def test_names_are_kept_and_answers_are_joined_by_index(model):
    X, Y = draw()
    items, names = [f"item {i}" for i in range(len(X))], np.array(["NA", "b", "c"], dtype=object)
    wide = pd.DataFrame(Y, items, list("wxyz")).map(lambda k: names[int(k)], na_action="ignore")
    long = wide.stack().dropna().reset_index().sample(frac=1, random_state=0)
    expected = names[clone(model).fit(X, Y).consensus_.astype(int)]
    for answers in wide, Answers.from_matrix(wide[::-1]), Answers.from_columns(*long.T.to_numpy()):
        fitted = clone(model).fit(pd.DataFrame(X, items), answers)
        np.testing.assert_array_equal(fitted.consensus_, expected)
        assert fitted.annotators_.index.tolist() == list("wxyz")


@every_model
def test_pipeline_and_pickle(model):
    X, Y = draw()
    pipeline = make_pipeline(StandardScaler(), clone(model)).fit(X, Y)
    restored = pickle.loads(pickle.dumps(pipeline))
    np.testing.assert_array_equal(restored.predict_proba(X), pipeline.predict_proba(X))
    pd.testing.assert_frame_equal(restored[-1].annotators_, pipeline[-1].annotators_)


@pytest.mark.parametrize("as_answers", [False, True])
def test_grid_search_needs_no_gold(as_answers):
    X, Y = draw(n=300)
    y, cv = (Answers.from_matrix(Y), 3) if as_answers else (Y, KFold(3))
    search = GridSearchCV(MALR(), {"prior_sd": [0.5, 2]}, cv=cv, error_score="raise").fit(X, y)
    predicted = MALR(prior_sd=0.5).fit(X[100:], Y[100:]).predict(X[:100])
    matches = (predicted[:, None] == Y[:100])[~np.isnan(Y[:100])]
    assert search.cv_results_["split0_test_score"][0] == pytest.approx(matches.mean())


@every_model
def test_empty_rows_empty_columns_and_unused_classes(model):
    X, Y = draw()
    Y[:5], Y[:, 2] = np.nan, np.nan
    model = clone(model).set_params(classes=[0, 1, 2, 3]).fit(X, Y)
    np.testing.assert_array_equal(model.consensus_[:5], model.predict(X[:5]))
    assert model.predict_proba(X).shape == (len(X), 4) and 3 not in model.consensus_
    assert model.annotators_.loc[2, "n_answers"] == 0


@every_model
def test_thousands_of_votes_on_an_item_do_not_underflow(model):
    truth = np.arange(12) % 2
    Y = label_flips(truth, 2, [0.3] * 4000, np.random.default_rng(0))
    np.testing.assert_array_equal(clone(model).fit(truth[:, None] * 1.0, Y).consensus_, truth)


def test_tie_rules():
    X, Y = [[-1.0], [1.0], [1.0]], [["a", "a"], ["b", "b"], ["a", "b"]]
    assert MajorityVoteLR(voting="hard").fit(X, Y).consensus_[2] == "b"  # the classifier decides
    for classes in ["a", "b"], ["b", "a"]:
        model = MajorityVoteLR(voting="hard", ties="first", classes=classes).fit(X, Y)
        assert model.consensus_[2] == classes[0]


@pytest.mark.parametrize("model", [MALR(), Raykar(), CrowdClassifier()], ids=str)
def test_memory_follows_the_answers_and_sparse_stays_sparse(model):
    n = 5_000  # items × annotators would take 200 MB, and dense features 4 GB
    rng, item = np.random.default_rng(0), np.arange(n).repeat(2)
    X = sparse.csr_array((np.ones(n), (np.arange(n), np.arange(n) % 2)), shape=(n, 100_000))
    answers = Answers.from_columns(item, rng.integers(n, size=2 * n), item % 2)
    tracemalloc.start()
    model = clone(model).fit(X, answers)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6 and model.score(X, answers) == 1


X_OK, Y_OK = draw(n=20)
NAN_X = pd.DataFrame(X_OK, columns=list("abc")).assign(b=lambda t: t["b"].mask(t.index == 7))


@every_model
@pytest.mark.parametrize(
    ("X", "Y", "message"),
    [
        (X_OK, Y_OK.T, "20 rows but y has 4"),
        (X_OK, Y_OK[:, :, None], "items × annotators"),
        (NAN_X, Y_OK, "'b' of item 7 is NaN"),
        (sparse.csr_array(NAN_X.to_numpy()), Y_OK, "1 of item 7 is NaN"),
        (NAN_X.fillna(-1e308).to_numpy(), Y_OK, "1 of item 7 is too large"),
        (NAN_X.assign(b="tall"), Y_OK, "'b' holds text"),
        (
            pd.DataFrame(X_OK[:2], ["a", "b"]),
            Answers.from_matrix(pd.Series([0, 1], ["b", "c"])),
            "'c' has answers but no",
        ),
        (pd.DataFrame(X_OK[:2], ["a", "b"]), pd.Series([0, 1], ["a", "c"]), "'b' where y has 'c'"),
        (X_OK, Y_OK * 0, "one class"),
        (X_OK, Y_OK * np.nan, "no answers"),
        (X_OK, Answers.from_columns(["p", "q"], [1, 1], [0, 1]), "no index"),
        (
            pd.DataFrame(X_OK),
            Answers.from_columns([3, 99], [1, 1], [0, 1]),
            "no index",
        ),
    ],
)
def test_bad_data_names_the_cause(model, X, Y, message):
    with pytest.raises(ValueError, match=message):
        clone(model).fit(X, Y)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MALR(pi_update="exact"), "pi_update must be one of"),
        (MALR(prior_sd=0), "prior_sd must be a positive"),
        (Raykar(smoothing=-1), "smoothing must be"),
        (MALR(classes=[0, 1]), "2.0 is not in classes"),
        (MALR(reference_class="x"), "'x' is not a class"),
        (MALR(estimator=KNeighborsClassifier()), "takes no sample_weight"),
        (MALR(estimator=LinearSVC()), "no predict_proba"),
    ],
)
def test_bad_parameters_name_the_cause(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X_OK, Y_OK)


def test_rounds_are_exact_with_zero_tolerance_and_unsettled_em_warns():
    assert MALR(max_iter=40, tol=0).fit(X_OK, Y_OK).n_iter_ == 40
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        MALR(pi_update="em", max_iter=2).fit(X_OK, Y_OK)


def test_logistic_regression_as_estimator_gives_the_built_in_result():
    X, Y = draw()
    with_bias = np.column_stack([X, np.ones(len(X))])
    estimator = LogisticRegression(C=4, fit_intercept=False, tol=1e-10)
    wrapped = MALR(estimator=make_pipeline(estimator), max_iter=5, tol=0).fit(with_bias, Y)
    built_in = MALR(max_iter=5, tol=0).fit(X, Y)
    np.testing.assert_allclose(
        wrapped.predict_proba(with_bias), built_in.predict_proba(X), atol=1e-4
    )


def test_a_forest_learns_a_curved_boundary_reproducibly():
    X, truth = make_moons(400, noise=0.15, random_state=0)
    Y = label_flips(truth, 2, [0.1, 0.2, 0.5], np.random.default_rng(0))
    forest = RandomForestClassifier(15, min_samples_leaf=8)
    first, second = (
        MALR(estimator=forest, max_iter=3, tol=0, random_state=0).fit(X, Y) for _ in "12"
    )
    np.testing.assert_array_equal(first.predict_proba(X), second.predict_proba(X))
    assert first.score(X, truth) > MALR().fit(X, Y).score(X, truth) + 0.05


def test_a_lone_answer_cannot_outvote_a_reliable_crowd():
    truth = np.arange(200) % 2
    Y = np.full((200, 7), np.nan)
    Y[:, :6] = label_flips(truth, 2, [0.1] * 6, np.random.default_rng(0))
    Y[0] = [1] * 6 + [0]  # the classifier sides with the seventh, whose only answer this is
    model = MALR().fit(truth[:, None] - 0.5, Y)
    assert model.pi_[6] == 1 and model.consensus_[0] == 1


def test_whole_floats_find_the_labels_of_a_file():
    truth = np.arange(20) % 2
    answers = Answers.from_matrix(truth.astype(str))
    assert MALR().fit(truth[:, None], answers).score(truth[:, None], truth * 1.0) == 1
    model = CrowdClassifier().fit(None, answers, gold=pd.Series([1.0, np.nan]))
    assert model.classes_.tolist() == ["0", "1"] and model.consensus_[0] == "1"


@pytest.mark.parametrize(
    "Y",
    [
        np.ma.masked_equal([[0, 9], [1, 1]], 9),
        pd.DataFrame([[0, None], [1, 1]], dtype="Int64"),
        pd.Series([0, 1, 1], pd.MultiIndex.from_tuples([(0, 0), (1, 0), (1, 1)]), "Int64")
        .to_frame()
        .unstack(),
    ],
    ids=["masked", "nullable", "pivoted"],
)
def test_gaps_as_numpy_and_pandas_store_them(Y):
    model = MALR().fit([[0], [1]], Y)
    assert list(map(str, model.classes_)) == ["0", "1"]
    assert model.annotators_["n_answers"].to_dict() == {0: 2, 1: 1}


@pytest.mark.parametrize(
    ("Y", "message"),
    [
        (["Cat", "cat", "dog"], "only in case"),
        (list(range(40)), "ids or free"),
        ([[0, -1], [1, 1], [2, 2]], "missing=-1"),
        ([[0, -1, -1], [-1, 1, -1]], "missing=-1"),
    ],
)
def test_labels_that_look_like_slips_are_refused_unless_declared(Y, message):
    X = np.arange(len(Y))[:, None]
    with pytest.raises(ValueError, match=message):
        MajorityVoteLR().fit(X, Y)
    model = MajorityVoteLR(classes=np.unique(Y)).fit(X, Y)
    assert model.classes_.tolist() == np.unique(Y).tolist() and model.score(X, Y) > 0


def test_blanks_are_gaps_and_scales_around_zero_are_classes():
    assert Answers.from_matrix([["a", ""], [" ", "b"]]).classes.tolist() == ["a", "b"]
    for Y in [[-1, -1], [-1, 1]], [[-1, 0], [1, 1]], [[-2, -1], [1, 2]]:
        assert Answers.from_matrix(Y).n_answers == 4


def test_a_gap_marker_must_match_something():
    assert Answers.from_matrix([[0, -1], [1, 2]], missing=-1).n_answers == 3
    with pytest.raises(ValueError, match="missing=9 matches no cell"):
        Answers.from_matrix([[0, -1], [1, 2]], missing=9)


def test_a_long_table_is_not_taken_for_a_matrix():
    long = pd.DataFrame({"item": [1, 1], "worker": ["a", "b"], "label": [0, 1]})
    with pytest.raises(ValueError, match="read_answers"):
        CrowdClassifier().fit(None, long)
