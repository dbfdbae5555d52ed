"""What `fit` does around the EM loop in `base.py`. A student can skip this file.

Before the loop it checks the input and makes the classifier. After it, it keeps the results.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_random_state, get_tags
from sklearn.utils.validation import has_fit_parameter

from malr_utils.answers import Answers
from malr_utils.models import checks
from malr_utils.models.checks import Classes, Features, Labels, Seed
from malr_utils.models.interface import LinearClassifier, sort_order
from malr_utils.softmax import Matrix, safe_log, top_class
from malr_utils.solver import SoftmaxSolver
from malr_utils.tabular import locate


class FittedByEM(LinearClassifier, ABC):
    """Attributes after `fit`:

    classes_ : the class names, sorted. Every array by class follows them.
    class_order_ : the same names as declared, which is the order that settles ties.
    coef_, intercept_ : one weight vector and one bias per class.
    consensus_, consensus_proba_ : each training item's label, from its answers and features.
    annotators_ : a DataFrame by annotator; `accuracy` estimates the share of right answers.
    history_ : the penalised log-likelihood after each round.
    n_iter_, converged_ : the rounds run, and whether the likelihood had settled.
    """

    prior_sd: float
    estimator: BaseEstimator | None
    classes: Classes
    reference_class: Hashable
    random_state: Seed
    max_iter: int
    tol: float
    converged_: bool
    solver_class = SoftmaxSolver  # logistic regression; benchmarks put a rival's here
    needs_varied_features = False

    @abstractmethod
    def _run_em(self, answers: Answers, classifier: "Classifier") -> None:
        """Fit `classifier`, which already holds the features of the answered items."""

    @abstractmethod
    def _consensus(self, answers: Answers, log_proba: np.ndarray) -> np.ndarray:
        """Items × classes: the probability of each true label."""

    def _describe_annotators(self, answers: Answers) -> dict[str, np.ndarray]:
        """The columns of `annotators_`."""
        right = self.consensus_proba_[answers.item, answers.label]
        return {"accuracy": answers.mean_by_annotator(right)}

    def fit(self, X: Features, y: Labels, *, start: "FittedByEM | None" = None) -> Self:
        """Learn from features `X` and answers `y`: items × annotators, a vector, or `Answers`.

        The first M-step sets out from the weights of the fitted model `start`, which saves time
        and, the problem being convex, changes nothing else.
        """
        weights = None
        if start is not None and hasattr(start, "coef_"):
            as_declared = np.argsort(sort_order(start.class_order_))
            weights = np.column_stack([start.coef_, start.intercept_])[as_declared]
        self._forget()
        checks.check_parameters(self)
        features = checks.check_features(self, X, reset=True)
        answers = checks.check_training_answers(y, X, features.shape[0], self.classes)
        checks.check_weights(features.shape[1], len(answers.classes))
        self.classes_ = self.class_order_ = answers.classes
        rows, given = features, answers
        if not answers.per_item.all():  # an item with no answer adds nothing to the likelihood
            rows, given = features[answers.per_item > 0], answers.answered
        if self.needs_varied_features:
            checks.check_features_differ(rows)
        self._learn(rows, given, weights)
        if self.tol > 0 and not self.converged_:
            message = f"EM had not settled after max_iter={self.max_iter} rounds."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self._summarise(answers, self._log_proba(features))
        self._sort_classes()
        return self

    def _learn(self, X: Matrix, answers: Answers, weights: np.ndarray | None) -> None:
        """EM on `estimator`, or else on logistic regression, setting out from `weights`."""
        if self.estimator is not None:
            classifier = EstimatorAdapter(self.estimator, X, self.random_state)
            self._run_em(answers, classifier)
            self.estimator_ = classifier.estimator
            return
        reference = checks.check_reference_class(self.reference_class, self.classes_)
        solver = self.solver_class(X, len(self.classes_), self.prior_sd, reference, weights)
        self._run_em(answers, solver)
        self.coef_, self.intercept_ = solver.weights[:, :-1], solver.weights[:, -1]

    def _summarise(self, answers: Answers, log_proba: np.ndarray) -> None:
        self.items_ = answers.items
        self.consensus_proba_ = self._consensus(answers, log_proba)
        self.consensus_ = self.classes_[top_class(self.consensus_proba_)]
        self._annotator_names = answers.annotators
        self._annotator_columns = {
            "n_answers": answers.per_annotator,
            **self._describe_annotators(answers),
        }

    def _scores(self, X: Matrix) -> np.ndarray:
        if self.estimator is None:
            return super()._scores(X)
        as_declared = estimator_log_proba(self.estimator_, X, len(self.classes_))
        return as_declared[:, locate(self.classes_, self.class_order_)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.estimator is not None:
            tags.input_tags.sparse = get_tags(self.estimator).input_tags.sparse
        return tags


class EstimatorAdapter:
    """Fits `estimator` to a table of weights, as one weighted row per item and class."""

    penalty = 0.0  # the estimator's own is unknown to us

    def __init__(self, estimator: BaseEstimator, X: Matrix, random_state: Seed) -> None:
        last, self.weight_name = estimator, "sample_weight"
        while isinstance(last, Pipeline):
            name, last = last.steps[-1]
            self.weight_name = self.weight_name.replace("sample_weight", f"{name}__sample_weight")
        if not has_fit_parameter(last, "sample_weight"):
            raise ValueError(f"{type(last).__name__}.fit takes no sample_weight.")
        if not hasattr(estimator, "predict_proba"):
            raise ValueError(f"{type(last).__name__} has no predict_proba.")
        # One seed for all rounds, or the estimator's own noise would keep EM from settling.
        seed = check_random_state(random_state).randint(2**31)
        unseeded = {
            name: seed
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        }
        self.template, self.X = clone(estimator).set_params(**unseeded), X

    def fit(self, targets: np.ndarray) -> None:
        item, label = np.nonzero(targets)
        weights = {self.weight_name: targets[item, label]}
        self.estimator = clone(self.template).fit(self.X[item], label, **weights)
        self.log_proba = estimator_log_proba(self.estimator, self.X, targets.shape[1])


Classifier: TypeAlias = SoftmaxSolver | EstimatorAdapter


def estimator_log_proba(estimator: BaseEstimator, X: Matrix, n_classes: int) -> np.ndarray:
    """Items × classes, with a column even for a class that the estimator never saw."""
    proba = np.zeros((X.shape[0], n_classes))
    proba[:, estimator.classes_] = estimator.predict_proba(X)
    return safe_log(proba)
