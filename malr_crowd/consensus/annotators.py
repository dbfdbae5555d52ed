"""How accurate each annotator is, how sure that is, and whether they beat guessing."""

import numpy as np
from scipy import stats

from malr_crowd.consensus.confusions import sum_rows
from malr_utils.answers import Answers

Z = 2.576  # 99%: a crowd has many guessers, and each is a chance of a false "good"
MIN_ANSWERS = 5
MIN_SKILL, MAX_RANDOM_SKILL = 0.1, 0.5
# An accusation needs answers that are this many times likelier from a guesser than from someone
# with this skill: in effect, three clear misses or more.
ACCUSING_ODDS, COMPETENT_SKILL = 100, 0.8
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
    is that of their own answers dealt out at random.
    """
    R, K = len(answers.annotators), len(answers.classes)
    who, label, others = answers.annotator[checkable], answers.label[checkable], others[checkable]
    by_annotator = sum_rows(who, R)
    n = np.bincount(who, minlength=R)
    habit = np.bincount(who * K + label, minlength=R * K).reshape(R, K) / np.maximum(n, 1)[:, None]
    lift = others[np.arange(len(who)), label] / habit[who, label]
    against = -(by_annotator @ np.log1p(COMPETENT_SKILL * (lift - 1))) > np.log(ACCUSING_ODDS)
    others -= (by_annotator @ others / np.maximum(n, 1)[:, None]).take(who, axis=0)

    covariance = by_annotator @ others[np.arange(len(who)), label]
    by_habit = np.einsum("ak,ak->a", habit.take(who, axis=0), others)
    squares = by_annotator @ np.square(others, out=others)
    variance = np.maximum((habit * squares).sum(axis=1) - by_annotator @ by_habit**2, 0)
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
