"""How accurate each annotator is, how sure that is, and whether they beat guessing."""

import numpy as np
from scipy import stats

from malr_crowd.consensus.confusions import batches, sum_rows
from malr_utils.answers import Answers

Z = 2.576  # 99%: a crowd has many guessers, and each is a chance of a false "good"
MIN_ANSWERS = 5
MIN_SKILL, MAX_RANDOM_SKILL = 0.1, 0.5
# An accusation needs answers that are this many times likelier from a guesser than from someone
# with this skill: in effect, three clear misses or more.
ACCUSING_ODDS, COMPETENT_SKILL = 100, 0.8
MIN_UNUSUAL = 2.5  # and about three items outside their commonest class, to show skill on
MIN_CONTRAST = 0.25  # one item of a second class gives about 1


def accuracy_interval(
    answers: Answers, p_right: np.ndarray, checkable: np.ndarray
) -> dict[str, np.ndarray]:
    """The share of right answers with a 95% interval, given each answer's chance of being right.

    An answer whose item is in doubt says less than one checked against gold. Louis's identity
    takes that doubt off the number of answers, and a Jeffreys interval is drawn on what is left.
    """
    accuracy = answers.mean_by_annotator(p_right)
    n = answers.sum_by_annotator(checkable)
    right = answers.sum_by_annotator(p_right * checkable)
    doubt = answers.sum_by_annotator(p_right * (1 - p_right) * checkable)
    share = (right + 0.5) / (n + 1)
    kept = np.clip(1 - doubt / (share * (1 - share)) / np.maximum(n, 1), 0, 1)
    low, high = stats.beta.interval(0.95, kept * right + 0.5, kept * (n - right) + 0.5)
    return {"accuracy": accuracy, "low": np.fmin(low, accuracy), "high": np.fmax(high, accuracy)}


def cautious_interval(
    answers: Answers, independent: np.ndarray, rivals: list[np.ndarray], checkable: np.ndarray
) -> dict[str, np.ndarray]:
    """A 95% interval that holds whether or not the annotators share mistakes.

    It is drawn for `independent` annotators, then stretched by as much as the `rivals` move the
    estimate. All are items × classes; the first rival gives `accuracy`.
    """
    own = accuracy_interval(answers, independent[answers.item, answers.label], checkable)
    estimates = [answers.mean_by_annotator(proba[answers.item, answers.label]) for proba in rivals]
    shifts = np.nan_to_num(np.array([own["accuracy"], *estimates]) - own["accuracy"])
    accuracy = estimates[0].clip(0, 1)
    low = np.fmin((own["low"] + shifts.min(axis=0)).clip(0, 1), accuracy)
    high = np.fmax((own["high"] + shifts.max(axis=0)).clip(0, 1), accuracy)
    return {"accuracy": accuracy, "low": low, "high": high}


def verdicts(answers: Answers, others: np.ndarray, checkable: np.ndarray) -> dict[str, np.ndarray]:
    """Test each annotator against `others` (answers × classes): the item's label without them.

    Skill is 1 for someone always right, 0 for any way of answering that ignores the item, however
    accurate that happens to be, and negative for someone who avoids the truth. It is the covariance
    of their answers with `others`, over what a perfect annotator's would be. Its standard error
    is that of their own answers dealt out at random. `others` is overwritten.
    """
    R, K = len(answers.annotators), len(answers.classes)
    who, label, total = answers.annotator, answers.label, sum_rows(answers.annotator, R, checkable)
    n = answers.sum_by_annotator(checkable)
    habit = np.bincount(who * K + label, checkable, R * K).reshape(R, K) / np.maximum(n, 1)[:, None]
    support = others[np.arange(len(who)), label]
    lift = support / np.where(checkable, habit[who, label], 1)
    met = total @ others
    against = -(total @ np.log1p(COMPETENT_SKILL * (lift - 1))) > np.log(ACCUSING_ODDS)
    against &= n - met.max(axis=1) > MIN_UNUSUAL

    mean, by_habit = met / np.maximum(n, 1)[:, None], np.empty(len(who))
    for rows in batches(others):  # in place: it is large
        others[rows] -= mean.take(who[rows], axis=0)
        by_habit[rows] = np.einsum("ak,ak->a", habit.take(who[rows], axis=0), others[rows])
    covariance = total @ (support - mean[who, label])
    squares = total @ np.square(others, out=others)
    variance = np.maximum((habit * squares).sum(axis=1) - total @ by_habit**2, 0)
    perfect = squares.sum(axis=1)
    perfect[perfect < MIN_CONTRAST] = np.nan  # nothing tells this annotator's items apart
    skill, margin = covariance / perfect, Z * np.sqrt(variance) / perfect

    cases = [
        (n < MIN_ANSWERS, "too few answers"),
        (skill > np.maximum(margin, MIN_SKILL), "good"),
        (against & (skill < -np.maximum(margin, MIN_SKILL / (K - 1))), "adversarial"),
        (against & (skill <= MIN_SKILL) & (np.abs(skill) + margin < MAX_RANDOM_SKILL), "random"),
    ]
    conditions, names = zip(*cases, strict=True)
    verdict = np.select(conditions, names, "too few answers")
    return {"verdict": verdict, "skill": skill.clip(-1, 1)}
