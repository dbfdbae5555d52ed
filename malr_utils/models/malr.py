"""MA-LR, the paper's model: each answer is either the classifier's or a uniform guess.

`EMClassifier._run_em`, in base.py, repeats three steps:

    equation 14         the classifier's weights    `classifier.fit`, on `_targets`
    equations 15, 16    each annotator's π          `_update_annotators`
    equation 11         each answer's γ             `_e_step`

`softmax.py` has the classifier's equations, 6, 14, 15 and 17, and `answers.py` has the answers.
"""

from collections.abc import Hashable

import numpy as np
from sklearn.base import BaseEstimator

from malr_utils.answers import Answers
from malr_utils.models.base import EMClassifier
from malr_utils.models.checks import Classes, Seed
from malr_utils.models.voting import agreement_with_vote, weighted_vote
from malr_utils.softmax import TINY, top_class


class MALR(EMClassifier):
    """Multiple-annotator logistic regression (Rodrigues, Pereira and Ribeiro, 2013).

    Parameters
    ----------
    prior_sd : standard deviation of a Gaussian prior on the weights and the bias. The paper has
        no prior; the first author's code has this one.
    pi_update : "paper" (equation 16), "authors" (their code) or "em" (the mean of γ).
    estimator : a classifier with `sample_weight` and `predict_proba`, to use in place of
        logistic regression. It brings its own penalty; the fitted copy is `estimator_`.
    classes : the classes in the order that settles ties; by default the sorted labels.
    reference_class : a class whose weights stay at zero, since equation 6 needs only the
        differences between classes. With the prior, that moves the fit. By default all are free.
    ties : a tie in the starting vote is "split" among its classes, or goes to the "first".
    rows : with "answer", as in equation 14, an item with more answers counts for more.
        With "item", each γ is divided by its item's number of answers, so it does not.
        Neither changes the formula for π.
    max_iter, tol : EM stops when the penalised log-likelihood per answer is within `tol` of an
        earlier round's. With `tol=0` it runs exactly `max_iter` rounds.
    random_state : seeds an `estimator` that has no seed. Nothing else here is random.

    After `fit`, `pi_` is each annotator's π, and `gamma_` each answer's γ (equation 11).
    """

    # `fit` refuses items that all have the same features. The classifier would give them all one
    # class, and equation 16 would only count how often an annotator picks it.
    needs_varied_features = True

    def __init__(
        self,
        prior_sd: float = 2.0,
        pi_update: str = "paper",
        *,
        estimator: BaseEstimator | None = None,
        classes: Classes = None,
        reference_class: Hashable = None,
        ties: str = "split",
        rows: str = "answer",
        max_iter: int = 200,
        tol: float = 1e-6,
        random_state: Seed = None,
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
        """The paper says only to start from the majority vote. Here each answer's first γ is the
        share of its annotator's answers that match that vote. A split tie of two is half a match.
        """
        self.gamma_ = agreement_with_vote(answers, self.ties)
        return self._targets(answers)

    def _targets(self, answers: Answers) -> np.ndarray:
        """Items × classes: the sum of γ over the answers that gave that item that class.

        Equation 14 adds up γ log p(label | item) over all answers. Answers with the same item and
        label share their log p, so their γ can be added first: one row per item is enough.
        """
        votes = answers.votes(self.gamma_)
        return votes if self.rows == "answer" else votes / answers.per_item[:, None]

    def _update_annotators(self, answers: Answers, log_proba: np.ndarray) -> None:
        mean = answers.mean_by_annotator
        if self.pi_update == "paper":
            self.pi_ = mean(agrees_with_classifier(answers, log_proba))  # equation 16
        elif self.pi_update == "authors":
            # Their code weighs each item by the classifier's confidence, and squares the result.
            # Neither is in the paper. The square distrusts middling annotators more.
            confidence = np.exp(log_proba.max(axis=1))[answers.item]
            agrees = agrees_with_classifier(answers, log_proba)
            self.pi_ = (mean(confidence * agrees) / mean(confidence)) ** 2
        else:  # "em": the π that maximises equation 12
            self.pi_ = mean(self.gamma_)

    def _e_step(self, answers: Answers, log_proba: np.ndarray) -> tuple[np.ndarray, float]:
        pi = self._pi_by_answer(answers)
        p_label = np.exp(log_proba[answers.item, answers.label])  # p_LogReg of each answer
        reliable = pi * p_label + TINY  # TINY avoids 0 / 0 when π is 1 and p rounds to 0
        guessing = (1 - pi) / len(answers.classes)  # p_Rand is 1/K: equation 7
        evidence = reliable + guessing  # a factor of equation 9
        self.gamma_ = reliable / evidence  # equation 11
        log_evidence = np.log(evidence)
        if self.rows == "item":  # weigh the answers as `_targets` does
            log_evidence = log_evidence / answers.per_item[answers.item]
        return self._targets(answers), float(log_evidence.sum())

    def _pi_by_answer(self, answers: Answers) -> np.ndarray:
        """Each answer has its annotator's π. A subclass, in local.py, lets it vary by item."""
        return self.pi_[answers.annotator]

    def _consensus(self, answers: Answers, log_proba: np.ndarray) -> np.ndarray:
        """Not in the paper: after EM, `fit` stores each item's likely label in `consensus_`.

        Suppose that an item has one true class, which every reliable answer gives. By Bayes' rule,
        the classifier's probability of class k is then multiplied by π + (1 - π)/K for each answer
        that says k, and by (1 - π)/K for each that does not. `weighted_vote` first moves π a little
        towards 1/2, so that no single answer can rule a class out.
        """
        return weighted_vote(answers, log_proba, self._pi_by_answer(answers))

    def _describe_annotators(self, answers: Answers) -> dict[str, np.ndarray]:
        """Adds π to the table `annotators_`."""
        return {**super()._describe_annotators(answers), "pi": self.pi_}


def agrees_with_classifier(answers: Answers, log_proba: np.ndarray) -> np.ndarray:
    """Whether each answer is its item's most probable class."""
    predicted = top_class(log_proba)  # equation 15
    return answers.label == predicted[answers.item]
