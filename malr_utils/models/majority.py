"""The paper's two baselines: vote first, then fit logistic regression."""

from collections.abc import Hashable

import numpy as np
from sklearn.base import BaseEstimator

from malr_utils.answers import Answers
from malr_utils.models.base import EMClassifier
from malr_utils.models.checks import Classes, Seed
from malr_utils.models.voting import majority_vote
from malr_utils.softmax import normalise


class MajorityVoteLR(EMClassifier):
    """Logistic regression on the vote shares (`voting="soft"`) or on the winner ("hard").

    The other parameters are as in `MALR`. The consensus is the majority vote; the classifier
    settles unanswered items and, with `ties="split"`, ties.
    """

    max_iter, tol = 1, 0.0  # the targets never change, so one M-step is all of EM

    def __init__(
        self,
        prior_sd: float = 2.0,
        voting: str = "soft",
        *,
        estimator: BaseEstimator | None = None,
        classes: Classes = None,
        reference_class: Hashable = None,
        ties: str = "split",
        rows: str = "answer",
        random_state: Seed = None,
    ) -> None:
        self.prior_sd = prior_sd
        self.voting = voting
        self.estimator = estimator
        self.classes = classes
        self.reference_class = reference_class
        self.ties = ties
        self.rows = rows
        self.random_state = random_state

    def _start(self, answers: Answers) -> np.ndarray:
        counts = answers.per_item[:, None]
        hard = self.voting == "hard"
        shares = majority_vote(answers, self.ties) if hard else answers.votes() / counts
        return shares * counts if self.rows == "answer" else shares

    def _update_annotators(self, answers: Answers, log_proba: np.ndarray) -> None:
        """Voting trusts everyone alike."""

    def _e_step(self, answers: Answers, log_proba: np.ndarray) -> tuple[np.ndarray, float]:
        targets = self._start(answers)
        return targets, float((targets * log_proba).sum())

    def _summarise(self, answers: Answers, log_proba: np.ndarray) -> None:
        super()._summarise(answers, log_proba)
        self.converged_ = True

    def _consensus(self, answers: Answers, log_proba: np.ndarray) -> np.ndarray:
        candidates = (majority_vote(answers, self.ties) > 0) | (answers.per_item == 0)[:, None]
        return normalise(np.where(candidates, log_proba, -np.inf))[0]
