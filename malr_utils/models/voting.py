"""One label for each item from its answers: the majority vote, and MA-LR's weighted one."""

import numpy as np

from malr_utils.answers import Answers
from malr_utils.softmax import normalise, top_class

COLLAPSED = 0.1  # of the items that the vote puts outside its commonest class


def majority_vote(answers: Answers, ties: str) -> np.ndarray:
    """Items × classes: 1 for the most voted class. A tie is "split", or goes to the "first"."""
    votes = answers.votes()
    winners = votes == votes.max(axis=1, keepdims=True)
    if ties == "first":
        winners &= winners.cumsum(axis=1) == 1
    return winners / winners.sum(axis=1, keepdims=True)


def agreement_with_vote(answers: Answers, ties: str) -> np.ndarray:
    """For each answer, how often its annotator agrees with the majority."""
    agrees = majority_vote(answers, ties)[answers.item, answers.label]
    return answers.mean_by_annotator(agrees)[answers.annotator]


def weighted_vote(answers: Answers, log_proba: np.ndarray, pi: np.ndarray) -> np.ndarray:
    """Items × classes: the probability of each true label. `pi` has each answer's π.

    The paper defines no consensus. Here reliable answers all give the item's one true label, so a
    vote multiplies its class's odds by (π + (1 - π)/K) / ((1 - π)/K).
    """
    if _has_collapsed(answers, log_proba):  # π then measures only a liking for that one class
        pi = agreement_with_vote(answers, "split")
        log_proba = np.where(answers.per_item[:, None] > 0, 0, log_proba)
    # Laplace's rule keeps a π of 1, earned on a single answer, from outvoting everyone.
    n = answers.per_annotator[answers.annotator]
    pi = (n * pi + 1) / (n + 2)
    weight = np.log1p(len(answers.classes) * pi / (1 - pi))
    return normalise(log_proba + answers.votes(weight))[0]


def _has_collapsed(answers: Answers, log_proba: np.ndarray) -> bool:
    """Whether the classifier gives nearly all items one class, although the vote does not."""
    answered = answers.per_item > 0
    exceptions = [
        answered.sum() - np.bincount(top_class(scores)[answered]).max()
        for scores in (log_proba, answers.votes())
    ]
    return exceptions[0] < COLLAPSED * exceptions[1]
