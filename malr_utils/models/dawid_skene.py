"""A control that the paper lacks: settle the labels first, and only then fit the classifier."""

import numpy as np

from malr_utils.answers import Answers
from malr_utils.models.fitting import Classifier
from malr_utils.models.raykar import Raykar
from malr_utils.softmax import TINY, safe_log


class DawidSkene(Raykar):
    """The model of Dawid and Skene (1979), which is Raykar's without the features. Logistic
    regression then learns from its class probabilities, after exactly `max_iter` rounds.

    Two choices keep it from collapsing when answers are few. The classes' shares stay at the
    vote's. And the made-up answers, `smoothing` to a cell, follow the whole crowd's matrix.
    """

    def _run_em(self, answers: Answers, classifier: Classifier) -> None:
        targets = self._start(answers)
        self._log_shares = safe_log(self._posterior.mean(axis=0))
        self.history_ = []
        for _ in range(self.max_iter):
            self._update_annotators(answers, self._log_shares)
            targets, log_likelihood = self._e_step(answers, self._log_shares)
            self.history_.append(log_likelihood)
        classifier.fit(targets)
        self.n_iter_, self.converged_ = self.max_iter, True

    def _made_up_counts(self, counts: np.ndarray) -> np.ndarray:
        crowd = counts.sum(axis=0) + TINY
        return self.smoothing * len(crowd) * crowd / crowd.sum(axis=1, keepdims=True)

    def _consensus(self, answers: Answers, log_proba: np.ndarray) -> np.ndarray:
        """The classifier speaks only for items with no answer."""
        is_answered = answers.per_item[:, None] > 0
        return super()._consensus(answers, np.where(is_answered, self._log_shares, log_proba))
