"""The recommended model. `fit` lists its steps; each has a module of its own."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from malr_crowd.consensus.accuracy import accuracy_range
from malr_crowd.consensus.arrays import as_shares
from malr_crowd.consensus.confidence import UNCHECKED_ITEMS, Softening, as_guesses
from malr_crowd.consensus.diagnosis import Diagnosis, diagnose
from malr_crowd.consensus.explanations import Explanations, explain_crowd
from malr_crowd.consensus.features import add_features
from malr_crowd.consensus.gold import Gold, Truth, check_on_gold, match_gold, with_gold
from malr_crowd.consensus.grades import find_scale
from malr_crowd.consensus.model import prior_counts
from malr_crowd.readers.truth import truth_columns
from malr_utils.answers import Answers
from malr_utils.messages import progress
from malr_utils.models import checks
from malr_utils.models.checks import Classes, Features, Labels, Seed
from malr_utils.models.interface import LinearClassifier, share_predicted, top_declared
from malr_utils.models.raykar import confusion_counts, vote_log_likelihood
from malr_utils.softmax import Matrix, safe_log, top_class
from malr_utils.tabular import locate

MAX_CONFUSION_CELLS = 25_000_000  # a fit holds five such arrays, of 200 MB each


class CrowdClassifier(LinearClassifier):
    """Labels, a classifier and advice on each annotator, with nothing to tune.

    Parameters
    ----------
    classes : the classes in order, for ties and grades; by default the sorted labels.
    random_state : seeds the folds of the cross-fitted classifier. Nothing else is random.
    verbose : show progress on long runs.

    Attributes after `fit`:

    classes_, items_ : the names of the columns (sorted) and rows of `consensus_proba_`.
    class_order_ : the classes in the order that they were declared.
    consensus_, consensus_proba_, confidence_ : each item's label, the probability of each class,
        and that of the label.
    confidence_measured_ : for each item, False if its confidence is a mere assumption.
    accuracy_range_ : the least and the most of the labels that should be right, as two shares.
    warnings_ : sentences to read before trusting the labels, gravest first.
    doubts_ : those of them that put 5% of the labels or more in doubt.
    annotators_ : n_answers, accuracy, its 95% interval (low, high), verdict, skill, advice, reason.
    confusion_ : `[r, k, j]` is the probability that annotator r answers j when the truth is k.
    groups_ : two lists of annotators who are at odds, until gold settles it; else empty.
    twins_ : lists of annotators who are near copies, and were counted once.
    graded_ : whether the classes behave as grades on a scale. `annotators_` then has an offset.
    sharing_ : how far mistakes are shared, from 0 (not at all) to 1 (as in usual real crowds).
    label_without_, confidence_without_ : for each answer, its item's label without it (a position
        in `classes_`) and that label's probability; -1 and NaN if nothing else speaks of the item.
    gold_accuracy_ : how often the labels would have matched gold, with a 95% interval. None
        without a random sample of 20 gold labels.
    history_, n_iter_, converged_ : the log-likelihood after each round of EM, the rounds run, and
        True: their number is fixed.

    With features, also:

    coef_, intercept_, prior_sd_ : the classifier, and the penalty that it chose.
    unseen_accuracy_, baseline_accuracy_ : its estimated accuracy on new items, and that of always
        guessing the commonest class.
    """

    _class_axes = LinearClassifier._class_axes | {"_log_shares": [0]}

    def __init__(
        self, *, classes: Classes = None, random_state: Seed = 0, verbose: bool = False
    ) -> None:
        self.classes = classes
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: Features | None, y: Labels, gold: Gold = None, sample: ArrayLike | None = None
    ) -> Self:
        """`X` may be None. `gold` maps some items to their true labels (a dict or a Series),
        or is a vector with None for "not known". `sample` names those of its items that were drawn
        at random, if not all were: only they measure accuracy.
        """
        self._forget()
        features = None if X is None else checks.check_features(self, X, reset=True)
        n_rows = None if features is None else features.shape[0]
        answers = checks.check_training_answers(y, X, n_rows, self.classes)
        truth = match_gold(answers, gold, sample)
        _check_sizes(answers, features)
        _check_no_truth(X, answers)
        known = (answers.per_item > 0) | (truth.label >= 0)
        given, truth = answers.only_items(known), Truth(truth.label[known], truth.drawn[known])

        read = explain_crowd(given, truth, find_scale(given, is_listed=self.classes is not None))
        if features is not None:
            read = self._learn_features(features if known.all() else features[known], read, truth)
        checked = check_on_gold(read.proba(Softening()), truth, given)
        found = diagnose(given, read, truth.label, checked)
        proba = as_guesses(checked.proba) if found.is_noise else checked.proba

        self._keep_labels(answers, known, with_gold(proba, truth.label), features)
        self._keep_model(given, read)
        self.gold_accuracy_ = checked.accuracy
        self.accuracy_range_ = accuracy_range(
            read.softened(Softening()) if read.open else [proba],
            proba,
            truth.label,
            self.confidence_measured_[known],
            checked.accuracy,
        )
        self._sort_classes()
        self._keep_diagnosis(given, found)
        return self

    def _learn_features(self, X: Matrix, explanations: Explanations, truth: Truth) -> Explanations:
        """Keep the classifier, and return the explanations with what it says."""
        with progress(None, "Training classifiers", unit=" fits") as bar:
            tick = bar.update if self.verbose else lambda: None
            explanations, folds, targets = add_features(
                X, explanations, truth, self.random_state, tick
            )
            self.coef_, self.intercept_ = folds.final_weights(targets)
        self.prior_sd_ = folds.prior_sd
        self.unseen_accuracy_ = folds.unseen_accuracy
        self.baseline_accuracy_ = folds.baseline_accuracy
        return explanations

    def _keep_labels(
        self, answers: Answers, known: np.ndarray, proba: np.ndarray, features: Matrix | None
    ) -> None:
        """`proba` is of the `known` items: those with an answer or gold."""
        self.classes_, self.items_ = answers.classes, answers.items
        self.consensus_proba_ = np.full((len(answers), len(self.classes_)), np.nan)
        self.consensus_proba_[known] = proba
        if features is not None and not known.all():
            self.consensus_proba_[~known] = np.exp(self._log_proba(features[~known]))
        self.confidence_ = self.consensus_proba_.max(axis=1)
        self.consensus_ = self.classes_[top_class(self.consensus_proba_)]
        if features is None and not known.all():
            self.consensus_ = np.where(known, self.consensus_.astype(object), None)
        enough_checked = np.sum(answers.per_item > 1) >= 2 * UNCHECKED_ITEMS
        is_gold = self.confidence_ == 1
        is_measured = (answers.per_item != 1) | is_gold | enough_checked
        self.confidence_measured_ = is_measured & ~np.isnan(self.confidence_)

    def _keep_model(self, given: Answers, read: Explanations) -> None:
        """Everyone gets a matrix, whether or not their answers counted."""
        run = read.best.run
        counts = confusion_counts(given, run.posterior)
        self.confusion_ = as_shares(counts + prior_counts(run.habits.match(counts), run.habits))
        self._log_shares = read.best.log_shares
        self.graded_, self.sharing_ = read.scale is not None, read.sharing
        self.history_, self.n_iter_, self.converged_ = run.history, len(run.history), True
        sides = [read.open.group, read.open.rest] if read.open else []
        self.groups_ = [given.annotators[side].tolist() for side in sides]
        self.twins_ = [given.annotators[group].tolist() for group in read.twins]

    def _keep_diagnosis(self, given: Answers, found: Diagnosis) -> None:
        self._annotator_names, self._annotator_columns = given.annotators, found.columns
        self.doubts_, self.warnings_ = found.doubts, found.doubts + found.notes
        sorted_place = np.append(locate(self.class_order_, self.classes_), -1).astype(np.int16)
        self.label_without_ = sorted_place[found.label_without]
        self.confidence_without_ = found.confidence_without

    def _checked(self, X: Features) -> Matrix:
        check_is_fitted(self)
        if not hasattr(self, "coef_"):
            raise ValueError("This model was fitted without features: see its consensus_.")
        return super()._checked(X)

    def score(self, X: Features | None, y: Labels, sample_weight: ArrayLike | None = None) -> float:
        """The share of the answers in `y` that are predicted. `sample_weight` is by item.

        With `X=None`, each is predicted from the other answers that `y` has for its item.
        """
        if X is not None:
            return super().score(X, y, sample_weight)
        answers = checks.check_answers(y, None, None, self.classes_)
        predicted = self._predict_from_other_answers(answers)
        return share_predicted(answers, predicted, self.classes_, sample_weight)

    def _predict_from_other_answers(self, answers: Answers) -> np.ndarray:
        names, answers = self.annotators_.index, answers.with_classes(self.classes_)
        # An annotator whom the model has not met (position -1) is taken for an average one.
        known = np.concatenate([self.confusion_, self.confusion_.mean(axis=0, keepdims=True)])
        confusion = known[locate(answers.annotators, names)]
        log_joint = self._log_shares + vote_log_likelihood(answers, confusion)
        log_answer = safe_log(confusion)[answers.annotator, :, answers.label]
        return top_declared(log_joint[answers.item] - log_answer, self._rank)


def _check_sizes(answers: Answers, features: Matrix | None) -> None:
    R, K = len(answers.annotators), len(answers.classes)
    if R * K * K > MAX_CONFUSION_CELLS:
        raise ValueError(
            f"annotators × classes × classes is {R:,} × {K:,} × {K:,}; the limit is "
            f"{MAX_CONFUSION_CELLS:,} cells. Merge rare classes until there are at most "
            f"{int((MAX_CONFUSION_CELLS / R) ** 0.5):,}, or fit the items in batches with at most "
            f"{MAX_CONFUSION_CELLS // K**2:,} annotators each."
        )
    checks.check_size("answers × classes", answers.n_answers, K)
    if features is not None:
        checks.check_weights(features.shape[1], K)


def _check_no_truth(X: Features | None, answers: Answers) -> None:
    if isinstance(X, pd.DataFrame) and (leaks := truth_columns(X, len(answers.classes))):
        raise ValueError(
            f"X's column {leaks[0]!r} seems to hold the true label, which new items will not have. "
            f"Pass X.drop(columns={leaks}), or rename it."
        )
