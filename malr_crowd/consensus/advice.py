"""One judgement on each annotator: keep, review or drop, with its reason.

To drop someone is to give them no more work. Their answers stay in: the model already discounts
them, and they still help.
"""

import numpy as np

from malr_crowd.consensus.annotators import Skill
from malr_crowd.consensus.explanations import Explanations

MIN_ANSWERS = 5  # that could be checked, for any judgement
MANY_ANSWERS = 20  # from here on, an open verdict is not for want of answers
MIN_SKILL, MAX_RANDOM_SKILL = 0.1, 0.5
SKILL_GAP = 0.3  # between the most that a guesser could have, and a usual good annotator's
BAR = 1 / 3  # of the way from chance to the upper quartile of the annotators
MIN_SHORTFALL = 0.1  # guessers never lift the bar closer than this to that quartile
UNCHECKED = "no answer could be checked", "too few answers could be checked"


def verdicts(skill: Skill, n_checked: np.ndarray, n_classes: int) -> np.ndarray:
    """Each annotator's verdict."""
    value, margin = skill.value, skill.margin
    is_good = (n_checked >= MIN_ANSWERS) & (value > np.maximum(margin, MIN_SKILL))
    # Where a class is rare, all skills are uncertain: a guesser must be clearly below the good.
    usual = np.median(value[is_good]) if is_good.any() else MAX_RANDOM_SKILL + MIN_SKILL
    ceiling = np.clip(usual - SKILL_GAP, MIN_SKILL, MAX_RANDOM_SKILL)
    cases = [
        (n_checked < MIN_ANSWERS, "too few answers"),
        (is_good, "good"),
        (
            skill.has_misses & (value < -np.maximum(margin, MIN_SKILL / (n_classes - 1))),
            "adversarial",
        ),
        (
            skill.has_misses
            & (value <= max(ceiling / 3, MIN_SKILL))
            & (np.abs(value) + margin < ceiling),
            "random",
        ),
        (n_checked < MANY_ANSWERS, "too few answers"),
    ]
    conditions, verdicts = zip(*cases, strict=True)
    return np.select(conditions, verdicts, "unclear")


def advise(
    columns: dict[str, np.ndarray],
    skill: Skill,
    n_checked: np.ndarray,
    read: Explanations,
    supported: bool,
) -> dict[str, np.ndarray]:
    """`verdict`, `advice` and `reason`, from the other columns of `annotators_`.

    If the consensus is not `supported`, disagreeing with it is no ground for dropping anyone.
    """
    verdict, best_skill = columns["verdict"], _upper_quartile(skill.value, n_checked)
    if (scale := read.scale) is not None:  # exact matches are no measure
        clearly_poor = skill.value + skill.margin < BAR * best_skill
        seems_poor = skill.value < BAR * best_skill
    else:
        bar = _bar_on_accuracy(columns, n_checked, len(read.best.log_shares))
        # Looking for a rare class costs accuracy, so spare whoever may be as skilled as the best.
        spared = (verdict == "good") & (skill.value + skill.margin >= best_skill)
        clearly_poor, seems_poor = ((columns[c] < bar) & ~spared for c in ("high", "accuracy"))
    drop = "drop" if supported else "review"
    cases = [
        (n_checked == 0, "review", UNCHECKED[0]),
        (n_checked < MIN_ANSWERS, "review", UNCHECKED[1]),
        (read.constant & (verdict == "random"), "drop", "gives one label whatever the item"),
        (verdict == "random", drop, "no better than guessing"),
        (verdict == "adversarial", drop, "worse than guessing"),
        (clearly_poor, drop, "far less accurate than the others"),
        (read.constant, "review", "may give one label whatever the item"),
        (seems_poor, "review", "seems far less accurate than the others"),
        (verdict == "good", "keep", "clearly better than guessing"),
    ]
    conditions, advices, reasons = zip(*cases, strict=True)
    advice = np.select(conditions, advices, "keep")
    reason = np.select(conditions, reasons, "no sign of a problem").astype(object)
    if scale is not None:
        offset = np.where(verdict == "good", columns["offset"], 0)
        for who in np.flatnonzero(np.abs(offset) >= scale.step / 2):
            direction = "higher" if offset[who] > 0 else "lower"
            reason[who] += f"; grades {abs(offset[who]):.2g} {direction} than the others"
    for group in read.twins:
        reason[group] += "; has a near copy"
    verdict = np.where((verdict == "good") & (advice != "keep"), "weak", verdict)
    return {"verdict": verdict, "advice": advice, "reason": reason.astype(str)}


def under_both(judged: list[dict[str, np.ndarray]], weights: list[float]) -> dict[str, np.ndarray]:
    """The columns of one reading, or what two readings have in common."""
    first, last = judged[0], judged[-1]
    differs = (first["verdict"] != last["verdict"]) | (first["advice"] != last["advice"])
    words = {"verdict": "unclear", "advice": "keep", "reason": "depends on which group is right"}
    return {
        name: np.where(differs, words[name], first[name])
        if name in words
        else np.average([columns[name] for columns in judged], axis=0, weights=weights)
        for name in first
    }


def _bar_on_accuracy(columns: dict[str, np.ndarray], n_checked: np.ndarray, K: int) -> float:
    best = _upper_quartile(columns["accuracy"], n_checked)
    bar = 1 / K + BAR * max(best - 1 / K, 0)
    # Guessers are dropped, so the bar rises to drop whoever is less accurate still. But where a
    # class is rare, guessing is as accurate as good work, and accuracy cannot rank.
    guessers = columns["low"][columns["verdict"] == "random"]
    return max(bar, min(guessers.max(initial=0), best - MIN_SHORTFALL))


def _upper_quartile(values: np.ndarray, n_checked: np.ndarray) -> float:
    judged = values[(n_checked >= MIN_ANSWERS) & ~np.isnan(values)]
    return float(np.quantile(judged, 0.75)) if len(judged) else 0


def unjudged(n_annotators: int) -> dict[str, np.ndarray]:
    """The columns of `annotators_` for mere placeholders."""
    unknown = np.full(n_annotators, np.nan)
    words = {"verdict": "too few answers", "advice": "keep", "reason": "annotators have no names"}
    verdict, advice, reason = (np.full(n_annotators, word) for word in words.values())
    numbers = dict.fromkeys(["accuracy", "low", "high"], unknown)
    return numbers | {"verdict": verdict, "skill": unknown, "advice": advice, "reason": reason}
