"""What every fitted model offers: scikit-learn's methods, and a table of the annotators."""

from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from malr_utils.answers import Answers
from malr_utils.models import checks
from malr_utils.models.checks import Features, Labels
from malr_utils.softmax import Matrix, normalise, top_class
from malr_utils.tabular import locate


class LinearClassifier(ClassifierMixin, BaseEstimator):
    """A subclass's `fit` sets the attributes below, and ends with `_sort_classes`."""

    classes_: np.ndarray
    class_order_: np.ndarray
    coef_: np.ndarray
    intercept_: np.ndarray
    _rank: np.ndarray  # each of `classes_`' place in `class_order_`
    _annotator_names: pd.Index
    _annotator_columns: dict[str, np.ndarray]

    # The fitted arrays that have an entry for each class, and along which of their axes.
    _class_axes: ClassVar[dict[str, list[int]]] = {
        "coef_": [0],
        "intercept_": [0],
        "consensus_proba_": [1],
        "confusion_": [1, 2],
    }

    def _sort_classes(self) -> None:
        """A fit works in the declared order, but scikit-learn's scorers assume sorted classes."""
        self._rank = sort_order(self.classes_)
        self.class_order_, self.classes_ = self.classes_, self.classes_[self._rank]
        for name in self._class_axes.keys() & vars(self):
            for axis in self._class_axes[name]:
                setattr(self, name, getattr(self, name).take(self._rank, axis))

    def _forget(self) -> None:
        for fitted in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, fitted)  # nothing of an earlier fit may pass for this one's

    def _scores(self, X: Matrix) -> np.ndarray:
        """Items × classes: the log-probabilities, but for a constant in each row."""
        return (self.coef_ @ X.T).T + self.intercept_

    def _log_proba(self, X: Matrix) -> np.ndarray:
        scores = self._scores(X)
        return scores - normalise(scores)[1][:, None]

    @property
    def annotators_(self) -> pd.DataFrame:
        check_is_fitted(self)
        return pd.DataFrame(self._annotator_columns, self._annotator_names.rename("annotator"))

    def _checked(self, X: Features) -> Matrix:
        check_is_fitted(self)
        return checks.check_features(self, X, reset=False)

    def predict_log_proba(self, X: Features) -> np.ndarray:
        return self._log_proba(self._checked(X))

    def predict_proba(self, X: Features) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Features) -> np.ndarray:
        scores = self._scores(self._checked(X))
        return self.classes_[top_declared(scores, self._rank)]

    def score(self, X: Features, y: Labels, sample_weight: ArrayLike | None = None) -> float:
        """The share of the answers in `y` that match the predictions, so no gold is needed.

        For a vector of labels this is the accuracy. `sample_weight` is by item.
        """
        predicted = top_declared(self.predict_log_proba(X), self._rank)
        answers = checks.check_answers(y, X, len(predicted), self.classes_)
        return share_predicted(answers, predicted[answers.item], self.classes_, sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def sort_order(classes: np.ndarray) -> np.ndarray:
    """The positions that sort `classes`, as `np.unique` would; as text if they are of two types."""
    try:
        return np.argsort(classes)
    except TypeError:
        return np.argsort(classes.astype(str))


def top_declared(scores: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """`top_class`, but a tie goes to the column with the lowest `rank`."""
    order = np.argsort(rank)
    return order[top_class(scores[:, order])]


def share_predicted(
    answers: Answers, predicted: np.ndarray, classes: np.ndarray, sample_weight: ArrayLike | None
) -> float:
    """`predicted` has a position in `classes` for each answer."""
    label = locate(answers.classes, classes)[answers.label]
    if (label < 0).all() and np.ptp(answers.label) > 0:  # one fold may hold just one new class
        raise ValueError(f"No label in y is one of the model's classes, {classes.tolist()}.")
    weights = None if sample_weight is None else np.asarray(sample_weight)[answers.item]
    return float(np.average(predicted == label, weights=weights))
