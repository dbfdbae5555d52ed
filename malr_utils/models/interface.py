"""What every fitted model offers: scikit-learn's methods, and a table of the annotators."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from malr_utils.answers import Answers, locate
from malr_utils.models import checks
from malr_utils.models.types import Features, Labels
from malr_utils.softmax import Matrix, class_probabilities

TIE = 1e-9  # scores as close as this differ by rounding alone


class LinearClassifier(ClassifierMixin, BaseEstimator):
    """A subclass's `fit` sets the attributes below."""

    classes_: np.ndarray
    coef_: np.ndarray
    intercept_: np.ndarray
    _annotator_names: pd.Index
    _annotator_columns: dict[str, np.ndarray]

    def _forget(self) -> None:
        for fitted in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, fitted)  # nothing of an earlier fit may pass for this one's

    def _log_proba(self, X: Matrix) -> np.ndarray:
        return class_probabilities(self.coef_ @ X.T + self.intercept_[:, None])[1].T

    @property
    def annotators_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return pd.DataFrame(self._annotator_columns, self._annotator_names.rename("annotator"))

    def predict_log_proba(self, X: Features) -> np.ndarray:
        check_is_fitted(self)
        return self._log_proba(checks.check_features(self, X, reset=False))

    def predict_proba(self, X: Features) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Features) -> np.ndarray:
        log_proba = self.predict_log_proba(X)
        return self.classes_[top_class(log_proba)]

    def score(self, X: Features, y: Labels, sample_weight: ArrayLike | None = None) -> float:
        """The share of the answers in `y` that match the predictions, so no gold is needed.

        For a vector of labels this is the accuracy. `sample_weight` is by item.
        """
        predicted = top_class(self.predict_log_proba(X))
        answers = checks.check_answers(y, X, len(predicted))
        return share_predicted(answers, predicted[answers.item], self.classes_, sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def top_class(scores: np.ndarray) -> np.ndarray:
    """Each row's best column. A tie goes to the first, whatever rounding did to it."""
    return (scores >= scores.max(axis=1, keepdims=True) - TIE).argmax(axis=1)


def share_predicted(
    answers: Answers, predicted: np.ndarray, classes: np.ndarray, sample_weight: ArrayLike | None
) -> float:
    """`predicted` has a position in `classes` for each answer."""
    label = locate(answers.classes, classes)[answers.label]
    if (label < 0).all():
        warnings.warn("No label in y is one of the model's classes.", stacklevel=3)
    weights = None if sample_weight is None else np.asarray(sample_weight)[answers.item]
    return float(np.average(predicted == label, weights=weights))
