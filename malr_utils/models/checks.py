"""Checks on parameters and data, with errors that name the cause."""

import math
import traceback
from collections.abc import Callable, Hashable, Sequence
from numbers import Integral, Real
from types import UnionType
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from malr_utils.answers import Answers
from malr_utils.models import rows
from malr_utils.softmax import Matrix
from malr_utils.tabular import locate

Features: TypeAlias = np.ndarray | pd.DataFrame | sparse.sparray | sparse.spmatrix
Labels: TypeAlias = Answers | ArrayLike | pd.DataFrame  # items × annotators, or a vector
Classes: TypeAlias = Sequence[Hashable] | np.ndarray | None
Seed: TypeAlias = int | np.random.RandomState | None

MAX_TABLE_CELLS = 100_000_000  # 800 MB in any one array of a model
MAX_WEIGHTS = 20_000_000  # the solver holds about 35 copies of them
MAX_FEATURE = 1e100  # squares of larger values, summed, could overflow
CHOICES = {
    "pi_update": ("paper", "authors", "em"),
    "voting": ("soft", "hard"),
    "ties": ("split", "first"),
    "rows": ("answer", "item"),
}


def check_parameters(model: BaseEstimator) -> None:
    def require(name: str, kind: type | UnionType, is_valid: Callable, wanted: str) -> None:
        if name in vars(model):
            value = getattr(model, name)
            if not (isinstance(value, kind) and is_valid(value)):
                raise ValueError(f"{name} must be {wanted}, not {value!r}.")

    for name, choices in CHOICES.items():
        require(name, str, choices.__contains__, f"one of {choices}")
    require("prior_sd", Real, lambda value: 0 < value < np.inf, "a positive number")
    require("slope_sd", Real | None, lambda value: 0 <= (value or 0) < np.inf, "None, or 0 or more")
    require("smoothing", Real, lambda value: 0 <= value < np.inf, "zero or more")
    require("tol", Real, lambda value: value >= 0, "zero or more")
    require("max_iter", Integral, lambda value: value >= 1, "a whole number from 1")


def check_features(model: BaseEstimator, X: Features, reset: bool) -> Matrix:
    """`X` as a float array or CSR matrix."""
    if X is None:
        raise ValueError(f"X is None, but {type(model).__name__} needs features here.")
    if _needs_no_conversion(model, X, reset):
        model.n_features_in_ = X.shape[1]
        return X
    if isinstance(X, pd.DataFrame):
        for name, column in X.select_dtypes(exclude=["number", "bool"]).items():
            if column.dtype.kind in "mM":
                raise ValueError(f"Feature {name!r} holds dates or times: convert it to numbers.")
            is_text = pd.to_numeric(column, errors="coerce").isna() & column.notna()
            if is_text.any():
                raise ValueError(f"Feature {name!r} holds text ({column[is_text].iloc[0]!r}).")
    values = validate_data(
        model, X, reset=reset, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False
    )
    if not _in_range(values.data if sparse.issparse(values) else values):
        cells = sparse.coo_array(values)
        bad = np.argmin(abs(cells.data) <= MAX_FEATURE)
        item, column = int(cells.row[bad]), int(cells.col[bad])
        if isinstance(X, pd.DataFrame):
            item, column = X.index.tolist()[item], X.columns.tolist()[column]
        fault = "too large to work with" if np.isfinite(cells.data[bad]) else "NaN or infinite"
        raise ValueError(f"Feature {column!r} of item {item!r} is {fault}.")
    return values


def _in_range(values: np.ndarray) -> bool:
    """False for NaN too."""
    return bool(values.min(initial=0) >= -MAX_FEATURE and values.max(initial=0) <= MAX_FEATURE)


def _needs_no_conversion(model: BaseEstimator, X: Matrix, reset: bool) -> bool:
    """scikit-learn's own check is a tenth of a small fit, and Figures 3 and 4 make 54,000."""
    if type(X) is not np.ndarray or X.dtype != float or X.ndim != 2 or X.size == 0:
        return False
    fits = reset or X.shape[1] == getattr(model, "n_features_in_", None)
    return fits and not hasattr(model, "feature_names_in_") and _in_range(X)


def check_answers(
    y: Labels, X: Features, n_rows: int | None, classes: Classes = None, is_training: bool = False
) -> Answers:
    """`y` as `Answers` whose items are the rows of `X`. `classes` vouches for odd labels."""
    if y is None:
        raise ValueError("This model requires y to be passed, but the target y is None.")
    _refuse_recoded(y)
    answers = y if isinstance(y, Answers) else Answers.from_matrix(y, classes=classes)
    if answers.n_answers == 0:
        raise ValueError("There are no answers: every entry of y is missing.")
    if n_rows is None:
        return answers
    if is_training and not answers.aligned:
        answers = rows.with_ids_named(answers)
    return rows.match(answers, X, n_rows, was_table=not isinstance(y, Answers))


def check_training_answers(y: Labels, X: Features, n_rows: int | None, classes: Classes) -> Answers:
    """`check_answers`, over `classes` if given, and with something to learn."""
    answers = check_answers(y, X, n_rows, classes, is_training=True)
    if (answers.label == answers.label[0]).all():
        only = answers.classes.tolist()[answers.label[0]]
        raise ValueError(f"Every answer is {only!r}: with one class there is nothing to learn.")
    if classes is not None and list(classes) != answers.classes.tolist():
        answers = answers.with_classes(classes)
    check_size("items × classes", len(answers), len(answers.classes))
    return answers


def _refuse_recoded(y: Labels) -> None:
    """Asked for probabilities, `cross_val_predict` takes each annotator for another question.

    It numbers each column's labels separately, and turns "not answered" into a class. The result
    looks like any table of answers, so only the call that led here can tell.
    """
    if not (isinstance(y, np.ndarray) and y.ndim == 2 and y.dtype.kind == "i"):
        return
    for frame, _ in traceback.walk_stack(None):
        given = frame.f_locals if frame.f_code.co_name == "_fit_and_predict" else {}
        if given.get("y_train") is y and given.get("method") != "predict":
            raise ValueError(
                "cross_val_predict has recoded each annotator's labels, so its probabilities would "
                "be wrong. Write cross_val_predict(model, X, params={'y': Answers.from_matrix(Y)}, "
                "method='predict_proba')."
            )


def check_features_differ(X: Matrix) -> None:
    """MA-LR judges annotators by their agreement with the classifier, which must have a view."""
    if not (X.max(axis=0) - X.min(axis=0)).max() > 0:
        raise ValueError(
            "Every answered item has the same features, so MA-LR cannot tell items apart or judge "
            "the annotators. For labels without features, use CrowdClassifier().fit(None, y)."
        )


def check_reference_class(name: Hashable, classes: np.ndarray) -> int | None:
    """The position of the class whose weights stay at zero, if there is one."""
    position = None if name is None else int(locate([name], classes)[0])
    if position == -1:
        raise ValueError(f"reference_class={name!r} is not a class.")
    return position


def check_weights(n_features: int, n_classes: int) -> None:
    check_size("features × classes", n_features, n_classes, limit=MAX_WEIGHTS)


def check_size(what: str, *sides: int, limit: int = MAX_TABLE_CELLS) -> None:
    """Refuse a table that would not fit in memory, before it is allocated."""
    if math.prod(map(int, sides)) > limit:
        shape = " × ".join(f"{side:,}" for side in sides)
        raise ValueError(f"{what} is {shape}; the limit is {limit:,} cells.")
