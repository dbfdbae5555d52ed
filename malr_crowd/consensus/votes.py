"""What the votes say about each item, by two models of the annotators, before any softening."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from malr_crowd.consensus.confusions import ConfusionFit, fit_confusions
from malr_crowd.consensus.kinds import KindPrior, fit_kinds
from malr_crowd.consensus.upside_down import contradicts_vote, turn_over
from malr_utils.answers import Answers
from malr_utils.models.base import normalise, safe_log
from malr_utils.models.interface import top_class
from malr_utils.models.raykar import confusion_counts

MAX_CLASSES_FOR_KINDS = 6  # beyond it their weight is too small to be worth their time
KIND_PRIOR = KindPrior()
ANSWERS_PER_CELL = 10  # of the crowd's matrix, for its pattern of errors to be taken as it is
LONE_DOUBT = 0.2  # a lone answer starts short of certain, or features could never correct it


@dataclass(frozen=True)
class Tally:
    answers: Answers  # as they were counted
    log_proba: np.ndarray  # items × classes. Hints trained the models, but are not in here
    independent: ConfusionFit
    crowd: np.ndarray  # true class × answer: the counts of the whole crowd
    overruled: float  # the share of the majority vote's labels that the models change
    turned_over: bool


def tally(
    answers: Answers,
    truth: np.ndarray,
    hints: np.ndarray | None,
    rounds: Iterable[int],
    prior: KindPrior = KIND_PRIOR,
) -> Tally:
    """`truth` is each item's gold class or -1, and `hints` the features' log-likelihood."""
    features = 0 if hints is None else hints
    doubt = 0 if hints is None else LONE_DOUBT

    def learn(
        answers: Answers, truth: np.ndarray
    ) -> tuple[ConfusionFit, np.ndarray, np.ndarray, np.ndarray]:
        known = gold_hints(truth, len(answers.classes)) + features
        start, crowd = _start(answers, truth, known, doubt)
        return fit_confusions(answers, start, known, crowd, rounds), start, known, crowd

    taught = np.full_like(truth, -1) if contradicts_vote(answers, truth) else truth
    fit, start, known, crowd = learn(answers, taught)
    turned = turn_over(answers, fit.log_joint, truth)
    if turned is not None:
        answers = turned
        fit, start, known, crowd = learn(answers, truth)

    log_joint = _by_count(answers, crowd) if answers.anonymous else fit.log_joint
    log_proba = log_joint - normalise(log_joint)[1][:, None]
    if len(crowd) <= MAX_CLASSES_FOR_KINDS and answers.per_item.max() > 1 and not answers.anonymous:
        # With two classes, a shared mistake has nowhere to go but into the label, so the kinds
        # decide. With more, their rows rest on fewer answers, and they can blur ordered grades.
        weight = 1 / (len(crowd) - 1)
        kinds = fit_kinds(answers, start, known, crowd, prior)
        log_proba = safe_log(weight * kinds + (1 - weight) * np.exp(log_proba))
    votes = answers.votes()
    winners = votes == votes.max(axis=1, keepdims=True)
    kept = winners[np.arange(len(answers)), top_class(log_proba)] / winners.sum(axis=1)
    overruled = 1 - kept[answers.per_item > 0].mean()
    return Tally(answers, log_proba, fit, crowd, overruled, turned is not None)


def gold_hints(truth: np.ndarray, n_classes: int) -> np.ndarray:
    """Items × classes: minus infinity for what gold rules out, and otherwise zero."""
    hints, gold = np.zeros((len(truth), n_classes)), np.flatnonzero(truth >= 0)
    hints[gold] = np.where(truth[gold, None] == np.arange(n_classes), 0, -np.inf)
    return hints


def with_gold(proba: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """`proba`, overruled where there is gold."""
    return np.where(truth[:, None] < 0, proba, truth[:, None] == np.arange(proba.shape[1]))


def _start(
    answers: Answers, truth: np.ndarray, hints: np.ndarray, doubt: float
) -> tuple[np.ndarray, np.ndarray]:
    """The first posterior, and the crowd's errors on the items where they can be seen."""
    votes = answers.votes()
    shares = votes.sum(axis=0) / answers.n_answers
    votes[answers.per_item == 0] = shares
    votes[answers.per_item == 1] += doubt * shares
    start = normalise(safe_log(votes) + hints)[0]
    witnessed = (answers.per_item > 1) | (truth >= 0)
    return start, _steadied(confusion_counts(answers, start * witnessed[:, None]).sum(axis=0))


def _steadied(crowd: np.ndarray) -> np.ndarray:
    """With few answers to a cell, each class's errors are spread as all the errors are.

    Otherwise two answers that met on one item would make a pattern, and vouch for each other.
    """
    thinness = 1 - crowd.mean() / ANSWERS_PER_CELL
    if thinness <= 0:
        return crowd
    is_error = 1 - np.eye(len(crowd))
    errors = crowd * is_error
    usual = (errors.sum(axis=0) + 1) * is_error
    spread = usual * (errors.sum(axis=1) / usual.sum(axis=1))[:, None]
    return crowd + thinness * (spread - errors)


def _by_count(answers: Answers, crowd: np.ndarray) -> np.ndarray:
    """With no names, every vote multiplies its label's odds alike, and the most voted one wins."""
    right, wrong = crowd.trace() + 1, crowd.sum() - crowd.trace() + 1
    return answers.votes() * np.log(max(right / wrong * (len(crowd) - 1), 1))
