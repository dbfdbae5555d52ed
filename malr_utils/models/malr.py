"""MA-LR, the paper's model: each answer is either the classifier's or a uniform guess."""

from typing import Any

import numpy as np
from sklearn.utils import get_tags

from malr_utils.answers import Answers
from malr_utils.models.adapter import EstimatorAdapter, estimator_log_proba
from malr_utils.models.base import EMClassifier, majority_vote, normalise, safe_log, top_class


class MALR(EMClassifier):
    """Multiple-annotator logistic regression (Rodrigues, Pereira and Ribeiro, 2013).

    Parameters
    ----------
    prior_sd : standard deviation of the Gaussian prior on the weights, bias included.
    pi_update : "paper" (equation 16), "authors" (their code) or "em" (the mean of γ).
    estimator : a classifier with `sample_weight` and `predict_proba`, to use in place of
        logistic regression. It brings its own penalty; the fitted copy is `estimator_`.
    classes : the classes in order; by default the sorted labels.
    reference_class : a class whose weights stay at zero; by default all are free.
    ties : a tied vote is "split" among its classes, or goes to the "first" in `classes`.
    rows : an item counts once per "answer", or once per "item".
    max_iter, tol : EM stops when the log-likelihood per answer changes by less than `tol`.
        With `tol=0` it runs exactly `max_iter` rounds.
    random_state : seeds an `estimator` that has no seed. Nothing else here is random.

    After `fit`, `pi_` is each annotator's π, and `gamma_` each answer's γ (equation 11).
    """

    def __init__(
        self,
        prior_sd: float = 2.0,
        pi_update: str = "paper",
        *,
        estimator: Any = None,
        classes: Any = None,
        reference_class: Any = None,
        ties: str = "split",
        rows: str = "answer",
        max_iter: int = 200,
        tol: float = 1e-6,
        random_state: Any = None,
    ) -> None:
        self.prior_sd = prior_sd
        self.pi_update = pi_update
        self.estimator = estimator
        self.classes = classes
        self.reference_class = reference_class
        self.ties = ties
        self.rows = rows
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _start(self, answers: Answers) -> np.ndarray:
        agrees = majority_vote(answers, self.ties)[answers.item, answers.label]
        self.gamma_ = answers.mean_by_annotator(agrees)[answers.annotator]
        return self._targets(answers)

    def _update_annotators(self, answers: Answers, log_proba: np.ndarray) -> None:
        if self.pi_update == "em":  # the maximum of equation 12
            self.pi_ = answers.mean_by_annotator(self.gamma_)
            return
        agrees = top_class(log_proba)[answers.item] == answers.label  # equation 15
        if self.pi_update == "paper":
            self.pi_ = answers.mean_by_annotator(agrees)  # equation 16
        else:
            confidence = np.exp(log_proba.max(axis=1))[answers.item]
            mean = answers.mean_by_annotator
            self.pi_ = (mean(confidence * agrees) / mean(confidence)) ** 2

    def _e_step(self, answers: Answers, log_proba: np.ndarray) -> tuple[np.ndarray, float]:
        reliable = safe_log(self.pi_)[answers.annotator] + log_proba[answers.item, answers.label]
        guessing = safe_log((1 - self.pi_) / len(self.classes_))[answers.annotator]
        posterior, log_evidence = normalise(np.array([reliable, guessing]).T)
        self.gamma_ = posterior[:, 0]  # equation 11
        if self.rows == "item":
            log_evidence = log_evidence / answers.per_item[answers.item]
        return self._targets(answers), float(log_evidence.sum())  # equation 9

    def _targets(self, answers: Answers) -> np.ndarray:
        votes = answers.votes(self.gamma_)
        return votes if self.rows == "answer" else votes / answers.per_item[:, None]

    def _consensus(self, answers: Answers, log_proba: np.ndarray) -> np.ndarray:
        # The paper defines no consensus. Here reliable answers all give the item's one true
        # label, so a vote multiplies its class's odds by (π + (1 - π)/K) / ((1 - π)/K).
        # Laplace's rule keeps a π of 1, earned on a single answer, from outvoting everyone.
        pi = (answers.per_annotator * self.pi_ + 1) / (answers.per_annotator + 2)
        weight = np.log1p(len(self.classes_) * pi / (1 - pi))
        return normalise(log_proba + answers.votes(weight[answers.annotator]))[0]

    def _describe_annotators(self, answers: Answers) -> dict[str, Any]:
        return {**super()._describe_annotators(answers), "pi": self.pi_}

    def _new_classifier(self, X: Any, start: EMClassifier | None) -> Any:
        if self.estimator is None:
            return super()._new_classifier(X, start)
        return EstimatorAdapter(self.estimator, X, self.random_state)

    def _keep_classifier(self, classifier: Any) -> None:
        if self.estimator is None:
            super()._keep_classifier(classifier)
        else:
            self.estimator_ = classifier.estimator

    def _log_proba(self, X: Any) -> np.ndarray:
        if self.estimator is None:
            return super()._log_proba(X)
        return estimator_log_proba(self.estimator_, X, len(self.classes_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self.estimator is not None:
            tags.input_tags.sparse = get_tags(self.estimator).input_tags.sparse
        return tags
