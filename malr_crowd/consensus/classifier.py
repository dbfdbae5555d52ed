"""The recommended model: pooled confusion matrices and a cross-fitted classifier."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats

from malr_crowd.consensus.annotators import accuracy_interval, advise, sum_rows, verdicts
from malr_crowd.consensus.crossfit import ClassShares, CrossFit
from malr_crowd.consensus.pooling import confusion_prior, pooled_confusions
from malr_crowd.consensus.twins import find_twins
from malr_utils.answers import Answers, locate
from malr_utils.models import checks
from malr_utils.models.base import EMClassifier, normalise, safe_log, top_class
from malr_utils.models.raykar import check_confusion_size, confusion_counts, vote_log_likelihood

# Annotators share mistakes, so their votes are worth less than independent ones. This power on
# the votes' likelihood gives the features their say. Annotators are judged without it.
VOTE_WEIGHT = 0.5


class CrowdClassifier(EMClassifier):
    """Labels, a classifier and a verdict on each annotator, with nothing to tune.

    Parameters
    ----------
    classes : the classes in order; by default the sorted labels.
    random_state : seeds the folds of the cross-fitted classifier.
    verbose : show progress on long runs.

    Besides the attributes that all the models have, `fit` sets:

    annotators_ : n_answers, accuracy, its 95% interval (low, high), verdict and skill.
    confusion_ : `[r, k, j]` is the probability that annotator r answers j when the truth is k.
    confidence_ : the probability of each item's `consensus_` label.
    prior_sd_ : the penalty that it chose, if there were features.
    """

    max_iter, tol = 500, 1e-4

    def __init__(
        self, *, classes: Any = None, random_state: Any = 0, verbose: bool = False
    ) -> None:
        self.classes = classes
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, gold: Any = None) -> Self:  # type: ignore[override]
        """`X` may be None. `gold` maps some items to their true labels (a dict or a Series),
        or is a vector with None for "not known".
        """
        for fitted in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, fitted)  # a fit without features must not keep an earlier classifier
        features = None if X is None else checks.check_features(self, X, reset=True)
        answers = checks.check_answers(y, X, None if features is None else features.shape[0])
        answers, truth = self._with_gold(checks.check_classes(answers, self.classes), gold)
        self.classes_, K = answers.classes, len(answers.classes)
        check_confusion_size(answers)
        checks.check_size("answers × classes", answers.n_answers, K)
        if features is not None:
            checks.check_weights(features.shape[1], K)

        allowed = (truth[:, None] < 0) | (truth[:, None] == np.arange(K))
        known = (answers.per_item > 0) | (truth >= 0)
        training = answers.only_items(known)
        self._log_allowed = np.where(allowed[known], 0, -np.inf) if gold is not None else 0
        votes = training.votes()
        self._posterior = normalise(safe_log(votes) + self._log_allowed)[0]
        # The crowd's error pattern stays as the vote saw it. Left free, it lets EM drift toward
        # fewer classes, with everyone making the same mistakes.
        self._crowd = confusion_counts(training, self._posterior).sum(axis=0)

        shares, self._vote_weight = ClassShares(votes), 1.0
        self._run_em(training, shares)
        log_prior = np.tile(shares.log_shares, (len(answers), 1))
        if features is not None:
            rows = features if known.all() else features[known]
            folds = CrossFit(rows, self._posterior, self.random_state)
            self._vote_weight = VOTE_WEIGHT
            self._run_em(training, folds)
            targets, _ = self._e_step(training, folds.log_proba)
            weights, self.prior_sd_ = folds.final_weights(targets), folds.prior_sd
            self.coef_, self.intercept_ = weights[:, :-1], weights[:, -1]
            log_prior = self._log_proba(features)
            log_prior[known] = folds.log_proba

        self._log_shares, self._has_gold = shares.log_shares, truth >= 0
        self._summarise(answers, np.where(allowed, log_prior, -np.inf))
        if features is None and not known.all():
            self.consensus_ = np.where(known, self.consensus_.astype(object), None)
            self.consensus_proba_[~known] = np.nan
        self.confidence_ = self.consensus_proba_.max(axis=1)
        self.twins_ = [answers.annotators[group].tolist() for group in find_twins(answers)]
        self.warnings_ = [f"{', '.join(map(str, names))} are near copies." for names in self.twins_]
        if answers.per_item.max() == 1:
            self.warnings_.insert(0, "No item has two answers, so no answer can be checked.")
        self.gold_accuracy_ = None
        if self._has_gold.any():
            blind = top_class(self._log_shares + vote_log_likelihood(answers, self.confusion_))
            right = (blind == truth)[self._has_gold]
            low, high = stats.beta.interval(0.95, right.sum() + 0.5, (~right).sum() + 0.5)
            self.gold_accuracy_ = float(right.mean()), float(low), float(high)
        return self

    def _with_gold(self, answers: Answers, gold: Any) -> tuple[Answers, np.ndarray]:
        """The answers, with any class that only gold uses, and each item's gold class or -1."""
        truth = np.full(len(answers), -1)
        if gold is None:
            return answers, truth
        item, gold = checks.check_gold(gold, answers)
        if new := gold[locate(gold, answers.classes) < 0].unique().tolist():
            if self.classes is not None:
                raise ValueError(f"The gold label {new[0]!r} is not in classes.")
            warnings.warn(f"Nobody chose the gold labels {new}; they become classes.", stacklevel=3)
            answers = answers.with_classes(
                pd.factorize(pd.Index([*answers.classes, *new]), True)[1]
            )
        truth[item] = locate(gold, answers.classes)
        return answers, truth

    def _start(self, answers: Answers) -> np.ndarray:
        return self._posterior

    def _update_annotators(self, answers: Answers, log_proba: np.ndarray) -> None:
        counts = confusion_counts(answers, self._posterior)
        self.confusion_ = pooled_confusions(counts, self._crowd)

    def _e_step(self, answers: Answers, log_proba: np.ndarray) -> tuple[np.ndarray, float]:
        log_votes = vote_log_likelihood(answers, self.confusion_)
        log_votes += self._log_allowed
        self._posterior, log_evidence = normalise(log_proba + log_votes)
        targets = self._posterior
        if self._vote_weight < 1:
            targets = normalise(log_proba + self._vote_weight * log_votes)[0]
        return targets, float(log_evidence.sum())

    def _consensus(self, answers: Answers, log_proba: np.ndarray) -> np.ndarray:
        """Weigh each answer by what the *other* items say of its annotator.

        Otherwise an annotator with few answers would vouch for them with those same answers.
        """
        posterior = normalise(log_proba + vote_log_likelihood(answers, self.confusion_))[0].copy()
        counts = confusion_counts(answers, posterior)
        counts = counts + confusion_prior(counts, self._crowd)
        K, own = len(self.classes_), posterior.take(answers.item, axis=0)
        given = counts.swapaxes(1, 2).reshape(-1, K).take(answers.annotator * K + answers.label, 0)
        given -= own
        given /= np.subtract(counts.sum(axis=2).take(answers.annotator, axis=0), own, out=own)
        log_answer = np.log(
            np.maximum(given, 1e-300, out=given), out=given
        )  # in place: it is large
        log_votes = sum_rows(answers.item, len(answers)) @ log_answer
        self._evidence = log_proba + log_votes, log_answer
        return normalise(log_proba + self._vote_weight * log_votes)[0]

    def _describe_annotators(self, answers: Answers) -> dict[str, Any]:
        log_joint, log_answer = self._evidence
        del self._evidence  # too large to keep
        witnessed = ((answers.per_item > 1) | self._has_gold)[answers.item]
        checkable = (answers.sum_by_annotator(witnessed) > 0)[answers.annotator]
        p_right = normalise(log_joint)[0][answers.item, answers.label]
        interval = accuracy_interval(answers, p_right, checkable)
        if hasattr(self, "coef_") and answers.per_item.max() == 1:
            checkable = np.ones_like(checkable)  # nobody overlaps: the features are the witness
        others = np.subtract(log_joint.take(answers.item, axis=0), log_answer, out=log_answer)
        others = np.ascontiguousarray(normalise(others)[0])
        columns = interval | verdicts(answers, others, checkable)
        return columns | advise(columns["verdict"])

    def _log_proba(self, X: Any) -> np.ndarray:
        if not hasattr(self, "coef_"):
            raise ValueError("This model was fitted without features: see its consensus_.")
        return super()._log_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the answers in `y` that are predicted.

        With `X=None`, each is predicted from the other answers that `y` has for its item.
        """
        if X is not None:
            return super().score(X, y, sample_weight)
        names = self.annotators_.index
        answers = checks.check_answers(y, None, None).with_classes(self.classes_)
        # An annotator whom the model has not met (position -1) is taken for an average one.
        known = np.concatenate([self.confusion_, self.confusion_.mean(axis=0, keepdims=True)])
        confusion = known[locate(answers.annotators, names)]
        log_joint = self._log_shares + vote_log_likelihood(answers, confusion)
        log_answer = safe_log(confusion)[answers.annotator, :, answers.label]
        predicted = top_class(log_joint[answers.item] - log_answer)
        weights = None if sample_weight is None else np.asarray(sample_weight)[answers.item]
        return float(np.average(predicted == answers.label, weights=weights))
