"""The model of Raykar et al. (2010): a latent true label, and a confusion matrix per annotator."""

from collections.abc import Hashable

import numpy as np
from sklearn.base import BaseEstimator

from malr_utils.answers import Answers
from malr_utils.models.base import EMClassifier
from malr_utils.models.checks import Classes, Seed, check_size
from malr_utils.softmax import normalise, safe_log


class Raykar(EMClassifier):
    """Logistic regression learnt together with each annotator's confusion matrix.

    `smoothing` is added to every count of every matrix: 1 is the paper's "Raykar (w/prior)" and
    0 its plain "Raykar". The other parameters are as in `MALR`. After `fit`,
    `confusion_[r, k, j]` is the probability that annotator r answers j when the truth is k.
    """

    def __init__(
        self,
        prior_sd: float = 2.0,
        smoothing: float = 1.0,
        *,
        estimator: BaseEstimator | None = None,
        classes: Classes = None,
        reference_class: Hashable = None,
        rows: str = "answer",
        max_iter: int = 200,
        tol: float = 1e-6,
        random_state: Seed = None,
    ) -> None:
        self.prior_sd = prior_sd
        self.smoothing = smoothing
        self.estimator = estimator
        self.classes = classes
        self.reference_class = reference_class
        self.rows = rows
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def _start(self, answers: Answers) -> np.ndarray:
        K = len(answers.classes)
        check_size("annotators × classes × classes", len(answers.annotators), K, K)
        # Nothing would tie a class that nobody chose to its name, so it is never the truth.
        self._log_possible = np.where(answers.votes().any(axis=0), 0, -np.inf)
        self._posterior = self._first_posterior(answers)
        return self._targets(answers)

    def _first_posterior(self, answers: Answers) -> np.ndarray:
        return answers.votes() / answers.per_item[:, None]

    def _update_annotators(self, answers: Answers, log_proba: np.ndarray) -> None:
        counts = confusion_counts(answers, self._posterior)
        counts = counts + self._made_up_counts(counts)
        # An annotator who never met class k would give 0/0. That row says nothing: make it flat.
        counts[counts.sum(axis=2) == 0] = 1
        self.confusion_ = counts / counts.sum(axis=2, keepdims=True)

    def _made_up_counts(self, counts: np.ndarray) -> np.ndarray | float:
        return self.smoothing

    def _e_step(self, answers: Answers, log_proba: np.ndarray) -> tuple[np.ndarray, float]:
        self._posterior, log_evidence = normalise(self._log_joint(answers, log_proba))
        return self._targets(answers), float(log_evidence.sum())

    def _targets(self, answers: Answers) -> np.ndarray:
        return self._posterior * (answers.per_item[:, None] if self.rows == "answer" else 1)

    def _consensus(self, answers: Answers, log_proba: np.ndarray) -> np.ndarray:
        return normalise(self._log_joint(answers, log_proba))[0]

    def _log_joint(self, answers: Answers, log_proba: np.ndarray) -> np.ndarray:
        """Equation 1, for each item and each value of its true label."""
        return log_proba + self._log_possible + vote_log_likelihood(answers, self.confusion_)


class OneNumberRaykar(Raykar):
    """Raykar's model with one accuracy for each annotator, whose errors are spread evenly."""

    def _update_annotators(self, answers: Answers, log_proba: np.ndarray) -> None:
        K = len(answers.classes)
        right = answers.sum_by_annotator(self._posterior[answers.item, answers.label])
        total = answers.per_annotator + 2 * self.smoothing
        accuracy = ((right + self.smoothing) / np.where(total > 0, total, 1))[:, None, None]
        self.confusion_ = np.where(np.eye(K), accuracy, (1 - accuracy) / (K - 1))


def confusion_counts(answers: Answers, posterior: np.ndarray) -> np.ndarray:
    """Annotators × true class × answer: expected counts, given each item's class probabilities."""
    K = len(answers.classes)
    return (answers.incidence_transposed @ posterior).reshape(-1, K, K).swapaxes(1, 2)


def vote_log_likelihood(answers: Answers, confusion: np.ndarray) -> np.ndarray:
    """Items × classes: the log-probability of an item's answers if its true class were k."""
    by_answer = safe_log(confusion).swapaxes(-1, -2)
    return answers.incidence @ by_answer.reshape(-1, len(answers.classes))
