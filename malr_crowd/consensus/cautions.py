"""What a reader must know before trusting the labels, as plain sentences."""

import numpy as np
import pandas as pd

from malr_crowd.consensus.ballot import Ballot
from malr_crowd.consensus.confidence import gold_accuracy
from malr_crowd.consensus.votes import Tally
from malr_utils.answers import Answers
from malr_utils.models.interface import top_class

MIN_ALPHA = 0.1
MIN_ALPHA_ERRORS = 2  # standard errors above zero
MAX_SWAY = 0.2  # the share of the labels that may hang on one annotator
MIN_UNANIMOUS = 50  # items outside the commonest class: people would differ on one of so many
MAX_NAMES = 5


def agreement(answers: Answers) -> tuple[float, float]:
    """Krippendorff's nominal α, and roughly its standard error if the answers were random.

    Both are NaN if no item has two answers, or all such answers are the same.
    """
    votes, shared = answers.votes(), answers.per_item > 1
    size, totals = answers.per_item[shared], shared @ votes
    if np.count_nonzero(totals) < 2:
        return np.nan, np.nan
    agreeing = (
        (np.einsum("ik,ik->i", votes, votes)[shared] - size) / (size - 1)
    ).sum() / size.sum()
    chance = totals @ (totals - 1) / (size.sum() * (size.sum() - 1))
    error = np.sqrt(2 * (size / (size - 1)).sum() / (np.count_nonzero(totals) - 1)) / size.sum()
    return float((agreeing - chance) / (1 - chance)), float(error)


def no_consensus(alpha: float, error: float, ordered: bool) -> list[str]:
    if np.isnan(alpha) or alpha >= max(MIN_ALPHA, MIN_ALPHA_ERRORS * error):
        return []
    why = "agree little more than by chance"
    if alpha >= MIN_ALPHA:
        why = "are too few to tell their agreement from chance"
    text = (
        f"The answers hardly support a consensus: they {why} "
        f"(Krippendorff's α is {round(alpha, 2) + 0:.2f} on those that count)."
    )
    return [text + (" Near misses between grades count as disagreement here." if ordered else "")]


def two_camps(verdict: np.ndarray) -> list[str]:
    n_good, n_adversarial = np.sum(verdict == "good"), np.sum(verdict == "adversarial")
    if n_adversarial < max(n_good / 2, 1):
        return []
    return [
        f"The annotators form two camps: {n_good:,} with the consensus and {n_adversarial:,} "
        "against it. If those are the ones who are right, the labels are upside down. "
        "A few gold labels would settle it."
    ]


def unchecked(answers: Answers) -> list[str]:
    alone, answered = np.sum(answers.per_item == 1), np.count_nonzero(answers.per_item)
    if 2 * alone <= answered:
        return []
    which = "Every item has" if alone == answered else f"{alone:,} of {answered:,} items have"
    return [
        f"{which} only one answer that counts, and no other to check it against. The confidence "
        "in such labels is partly assumed: have some of those items answered again."
    ]


def one_annotator_decides(given: Answers, others: np.ndarray, labels: np.ndarray) -> list[str]:
    """`others` is each answer's item's label without that answer; `labels` is with it."""
    shared = given.per_item > 1
    changed = given.sum_by_annotator(shared[given.item] & (others != labels[given.item]))
    if changed.max() <= max(MAX_SWAY * np.count_nonzero(given.per_item), 2):
        return []
    names = _listed(given.annotators[changed == changed.max()], "or")
    return [
        f"The consensus hangs on one annotator: without {names}, about {changed.max():,.0f} of "
        f"{np.count_nonzero(given.per_item):,} labels would change."
    ]


def upside_down(tally: Tally) -> list[str]:
    if not tally.turned_over:
        return []
    return [
        "The plain vote is probably upside down: most annotators, or the gold labels, go against "
        "it. The labels follow them and not the vote. Check a few by hand."
    ]


def against_gold(proba: np.ndarray, truth: np.ndarray) -> list[str]:
    estimate = gold_accuracy(proba, truth)
    if estimate is None or max(estimate) >= 1 / proba.shape[1]:
        return []
    right = (top_class(proba) == truth)[truth >= 0]
    return [
        f"The answers match only {right.sum():,} of {len(right):,} gold labels, fewer than chance "
        "would. Unless gold was given for mistakes only, the classes may be mixed up."
    ]


def never_differ(given: Answers, ballot: Ballot, alpha: float) -> list[str]:
    """Experts and copies look alike, if there is nobody else."""
    if alpha != 1:
        return []
    shared = ballot.answers.per_item > 1
    votes = ballot.answers.votes()[shared]
    if len(votes) - np.count_nonzero(votes, axis=0).max() < MIN_UNANIMOUS:
        return []
    heard = (ballot.source >= 0) & shared[given.item]
    who = "The annotators"
    if not given.anonymous:
        who = _listed(given.annotators[given.sum_by_annotator(heard) > 0])
    return [
        f"{who} agree on every one of {len(votes):,} items. If they are copies, such as one model "
        "run twice, nothing has checked the labels, and the confidence is far too high."
    ]


def maybe_copies(given: Answers, ballot: Ballot) -> list[str]:
    return [
        f"{_listed(given.annotators[group])} give nearly the same answers. Too few others answered "
        "to tell experts from copies, so the confidence allows for both. If they are copies, keep "
        "only one."
        for group in ballot.twins.untestable
    ]


def unheard(given: Answers, ballot: Ballot) -> list[str]:
    if not (n := np.sum((given.per_item > 0) & (ballot.answers.per_item == 0))):
        return []
    return [
        f"Only annotators whose answers are not counted saw {n:,} of the items, so those labels "
        "are guesses."
    ]


def not_counted(given: Answers, ballot: Ballot) -> list[str]:
    """What the model has put right: who was counted once, and who was set aside."""
    said = [
        f"{_listed(given.annotators[group])} give nearly the same answers, mistakes included, and "
        "are counted as one annotator."
        for group in ballot.twins.proven
    ]
    if ballot.stuck.any():
        said.append(
            f"The answers of {_listed(given.annotators[ballot.stuck])} are not counted: they seem "
            "to give one label whatever the item."
        )
    return said


def _listed(names: pd.Index, word: str = "and") -> str:
    shown = [str(name) for name in names[: MAX_NAMES + 1]]
    if len(names) > MAX_NAMES + 1:
        shown[-1] = f"{len(names) - MAX_NAMES:,} others"
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} {word} {shown[-1]}"
