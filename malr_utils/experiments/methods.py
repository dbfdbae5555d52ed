"""Fit any methods to one split of the data, and score them. Every experiment comes through here."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product
from numbers import Real
from typing import Any, NamedTuple, Protocol, cast, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import get_scorer
from sklearn.preprocessing import StandardScaler

from malr_utils.answers import Answers
from malr_utils.experiments import settings as s
from malr_utils.experiments.penalty import tuned_prior_sd
from malr_utils.models.base import EMClassifier
from malr_utils.models.interface import sort_order
from malr_utils.softmax import Matrix
from malr_utils.tabular import locate

NEVER_GIVEN, UNKNOWN = -1, -2  # a gold label that no annotator gave, and an item without one


@runtime_checkable
class Estimator(Protocol):
    """`Y` is items × annotators, with classes numbered from 0 and NaN for "not answered"."""

    def fit(self, X: np.ndarray, Y: np.ndarray, /) -> object: ...
    def predict(self, X: np.ndarray, /) -> ArrayLike: ...


Methods = Mapping[str, Estimator | str] | Iterable[str]  # a string names one of the paper's
Scorer = Callable[..., float]
Scoring = str | Scorer | Iterable[str] | Mapping[str, str | Scorer] | None  # as in `cross_validate`


class Split(NamedTuple):
    """`answers` follows the rows of `train`. A gold label is a position in `answers.classes`."""

    train: Matrix
    test: Matrix
    train_gold: np.ndarray
    test_gold: np.ndarray
    answers: Answers

    def standardised(self) -> "Split":
        """By the training items. Sparse features are not centred, which would fill them in."""
        scaler = StandardScaler(with_mean=isinstance(self.train, np.ndarray)).fit(self.train)
        return self._replace(train=scaler.transform(self.train), test=scaler.transform(self.test))


class Outcome(NamedTuple):
    """How one method did. The parts are "train", "test" and, if it leaves one, "consensus"."""

    model: Any
    labels: dict[str, np.ndarray]  # by part: its class for each item
    right: dict[str, np.ndarray]  # by part: whether that is right, for each item with gold
    scores: dict[str, float]  # by column, such as "test_acc" or "train_f1"

    @property
    def prior_sd(self) -> float:
        """The σ of its logistic regression, or NaN if it has none."""
        value = getattr(self.model, "prior_sd", None)
        has_one = isinstance(value, Real) and getattr(self.model, "estimator", None) is None
        return float(cast(Real, value)) if has_one else np.nan


def fit_and_score(
    methods: Mapping[str, Estimator | str],
    split: Split,
    settings: s.Settings,
    scorers: Mapping[str, Scorer],
    where: str,
) -> dict[str, Outcome]:
    """`where` tells, in an error, which of thousands of fits raised it."""
    if settings.prior_sd is None:
        prior_sd = s.TURK.prior_sd  # unused, unless a method takes it
        if any(_takes_prior_sd(method, settings) for method in methods.values()):
            prior_sd = tuned_prior_sd(split.train, split.answers, settings.rows)
        settings = replace(settings, prior_sd=prior_sd)
    outcomes = {}
    first = None  # the paper's methods set out from its weights, which saves time
    for name, method in methods.items():
        try:
            model, classes = _fit(method, split, settings, first)
            outcomes[name] = _score(Numbered(model, classes), split, scorers)
        except Exception as error:
            raise ValueError(f"Method {name!r} failed on {where}: {error!r}") from error
        if first is None and isinstance(method, str):
            first = model
    return outcomes


def _takes_prior_sd(method: Estimator | str, settings: s.Settings) -> bool:
    """An object asks for the σ of the named methods by having None as its `prior_sd`."""
    if isinstance(method, str):
        return settings.estimator is None
    return getattr(method, "prior_sd", "none to set") is None


def _fit(
    method: Estimator | str, split: Split, settings: s.Settings, start: EMClassifier | None
) -> tuple[Any, np.ndarray]:
    """The fitted model, and what it calls the classes."""
    answers, classes = split.answers, split.answers.classes
    if method == s.GOLD:  # the ceiling: the same rows, with every answer corrected
        if not (split.train_gold >= 0).all():
            raise ValueError("It needs one of the crowd's classes for each training item.")
        answers = replace(answers, label=split.train_gold[answers.item])
    if isinstance(method, str):
        named = s.make_model(method, classes.tolist(), settings)
        return named.fit(split.train, answers, start=start), classes
    model = clone(method, safe=False)
    if _takes_prior_sd(model, settings):
        model.prior_sd = settings.prior_sd
    # A subclass with a `fit` of its own expects the table that outside methods are promised.
    if isinstance(model, EMClassifier) and type(model).fit is EMClassifier.fit:
        return model.fit(split.train, answers), classes
    model.fit(split.train.copy(), _matrix(answers))  # copies, so that it cannot spoil the next fit
    return model, np.arange(len(classes))


def _score(fitted: "Numbered", split: Split, scorers: Mapping[str, Scorer]) -> Outcome:
    features = {"train": split.train, "test": split.test}
    gold = {"train": split.train_gold, "test": split.test_gold, "consensus": split.train_gold}
    labels = {part: fitted.predict(X) for part, X in features.items()}
    with suppress(AttributeError, ValueError):  # it has none, or means something else by the name
        labels["consensus"] = class_numbers(fitted.method.consensus_, split.train, fitted.classes)
    right = {part: (labels[part] == gold[part])[gold[part] != UNKNOWN] for part in labels}
    scores = {f"{part}_acc": 100 * hits.mean() for part, hits in right.items() if len(hits)}

    for (part, X), (name, scorer) in product(features.items(), scorers.items()):
        order = sort_order(split.answers.classes)  # the last is a scorer's positive class
        known = np.flatnonzero(gold[part] != UNKNOWN)
        if NEVER_GIVEN in gold[part]:
            raise ValueError("A scorer needs every gold label among the crowd's classes.")
        if len(known):
            truth = np.argsort(order)[gold[part][known]]
            score = Numbered(fitted.method, fitted.classes[order]).scored_by(
                scorer, X[known], truth
            )
            if np.isnan(score):
                raise ValueError(f"{part}_{name} is undefined. A fold may lack a class: try fewer.")
            scores[f"{part}_{name}"] = score
    return Outcome(fitted.method, labels, right, scores)


class Numbered(ClassifierMixin, BaseEstimator):
    """A fitted method as a scikit-learn classifier, whose class k is the method's `classes[k]`."""

    def __init__(self, method: Any, classes: np.ndarray) -> None:
        self.method, self.classes = method, classes
        self.classes_ = np.arange(len(classes))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return class_numbers(self.method.predict(X.copy()), X, self.classes)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        proba = np.zeros((X.shape[0], len(self.classes)))  # it may never have met some class
        columns = locate(getattr(self.method, "classes_", np.sort(self.classes)), self.classes)
        proba[:, columns] = self.method.predict_proba(X.copy())
        return proba

    def scored_by(self, scorer: Scorer, X: np.ndarray, y: np.ndarray) -> float:
        try:
            return scorer(self, X, y)
        except ValueError:
            if not len(absent := np.setdiff1d(self.classes_, y)):
                raise
        # The log loss insists on meeting every class, so add an item of no weight for each.
        rows = np.r_[np.arange(len(y)), np.zeros_like(absent)]
        weights = np.r_[np.ones(len(y)), np.zeros(len(absent))]
        return scorer(self, X[rows], np.r_[y, absent], sample_weight=weights)


def class_numbers(predicted: ArrayLike, X: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The position in `classes` of what a method predicted for each row of `X`."""
    labels = np.asarray(predicted)
    if labels.shape not in (X.shape[:1], (X.shape[0], 1)):
        raise ValueError(f"It must give one class for each of {X.shape[0]} items: {labels.shape}.")
    matches = labels.reshape(-1, 1) == classes
    if not (known := matches.any(axis=1)).all():
        stray = labels.ravel()[~known].tolist()[0]
        raise ValueError(f"It predicted {stray!r}, but the classes are {classes.tolist()}.")
    return matches.argmax(axis=1)


def _matrix(answers: Answers) -> np.ndarray:
    Y = np.full((len(answers), len(answers.annotators)), np.nan)
    Y[answers.item, answers.annotator] = answers.label
    if np.isfinite(Y).sum() < answers.n_answers:
        raise ValueError("An annotator answered an item twice, and Y has room for one answer.")
    return Y


def listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)


def by_name(methods: Methods, choices: Collection[str] = s.METHODS) -> dict[str, Estimator | str]:
    if not isinstance(methods, Mapping):
        names = listed(methods)
        if not all(isinstance(name, str) for name in names):
            raise TypeError('Give your own methods in a dict, as {"a name": MALR()}.')
        methods = {name: name for name in names}
    if not methods:
        raise ValueError("There is no method to compare.")
    for name, method in methods.items():
        if isinstance(method, str):
            s.one_of(choices, method, "method")
        elif isinstance(method, type) or not isinstance(method, Estimator):
            raise TypeError(f"Method {name!r} must be an object with fit and predict, like MALR().")
    return {str(name): method for name, method in methods.items()}


def runs_outside_code(parts: Iterable[object], settings: s.Settings, scorers: Collection) -> bool:
    """`parts` are methods or simulators, of which ours go by name."""
    are_named = all(isinstance(part, str) for part in parts)
    return not are_named or settings.estimator is not None or bool(scorers)


def named_scorers(scoring: Scoring) -> dict[str, Scorer]:
    if scoring is None or callable(scoring):
        return {"score": scoring} if scoring else {}
    if not isinstance(scoring, Mapping):
        scoring = {name: name for name in ([scoring] if isinstance(scoring, str) else scoring)}
    if not all(isinstance(name, str) and name != "acc" for name in scoring):
        raise ValueError('Name your own scorers in a dict, as {"F2": scorer}; "acc" is taken.')
    return {name: get_scorer(scorer) for name, scorer in scoring.items()}
