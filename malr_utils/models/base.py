"""The EM loop that all the models share."""

from abc import abstractmethod

import numpy as np

from malr_utils.answers import Answers
from malr_utils.models.fitting import Classifier, FittedByEM


class EMClassifier(FittedByEM):
    """A classifier learnt from several annotators. A model supplies the three abstract methods.

    `fit(X, y)`, which is inherited, checks the input, sets aside unanswered items, and calls
    `_run_em`.
    """

    @abstractmethod
    def _start(self, answers: Answers) -> np.ndarray:
        """The first targets: `targets[i, k]` is the weight of "item i has class k"."""

    @abstractmethod
    def _update_annotators(self, answers: Answers, log_proba: np.ndarray) -> None:
        """The annotators' half of the M-step, given the refitted classifier."""

    @abstractmethod
    def _e_step(self, answers: Answers, log_proba: np.ndarray) -> tuple[np.ndarray, float]:
        """The classifier's next targets, and the log-likelihood of the answers."""

    def _run_em(self, answers: Answers, classifier: Classifier) -> None:
        """`classifier`, by default a logistic regression, already holds the items' features."""
        targets = self._start(answers)
        self.history_: list[float] = []
        for _ in range(self.max_iter):
            classifier.fit(targets)  # M-step: equation 14
            log_proba = classifier.log_proba  # items × classes: the logarithm of equation 6
            self._update_annotators(answers, log_proba)  # M-step: for MA-LR, equations 15 and 16
            targets, log_likelihood = self._e_step(answers, log_proba)  # for MA-LR, equation 11

            objective = log_likelihood - classifier.penalty  # the penalty on large weights
            margin = self.tol * len(answers.label)  # `tol` is per answer
            # Equation 16 does not maximise equation 12, so EM can cycle. Any repeat ends it.
            self.converged_ = any(abs(objective - past) < margin for past in self.history_)
            self.history_.append(objective)
            if self.converged_:
                break
        self.n_iter_ = len(self.history_)
