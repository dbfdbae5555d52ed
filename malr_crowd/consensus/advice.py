"""Whether to keep, review or drop each annotator. One bar on accuracy ranks them all."""

import numpy as np

from malr_crowd.consensus.annotators import MIN_ANSWERS
from malr_crowd.consensus.ballot import Ballot

BAR = 1 / 3  # of the way from chance to the upper quartile of the annotators' accuracies
MIN_SHORTFALL = 0.1  # guessers never lift the bar closer than this to that quartile


def advise(
    columns: dict[str, np.ndarray], n_checked: np.ndarray, ballot: Ballot, supported: bool
) -> dict[str, np.ndarray]:
    """`advice` and `reason`, from the other columns of `annotators_`.

    If the consensus is not `supported`, disagreeing with it is no ground for dropping anyone.
    """
    accuracy, verdict = columns["accuracy"], columns["verdict"]
    judged, chance = n_checked >= MIN_ANSWERS, 1 / len(ballot.answers.classes)
    typical = np.quantile(accuracy[judged], 0.75) if judged.any() else chance
    bar = chance + BAR * max(typical - chance, 0)
    # Whoever is clearly less accurate than a guesser must not be ranked above one. But where a
    # class is rare, guessing is as accurate as good work, and accuracy cannot rank.
    guessers = columns["low"][verdict == "random"]
    bar = max(bar, min(guessers.max(initial=0), typical - MIN_SHORTFALL))
    drop = "drop" if supported else "review"
    cases = [
        (n_checked == 0, "review", "no answer could be checked"),
        (~judged, "review", "too few answers to judge"),
        (ballot.stuck & (verdict == "random"), "drop", "gives one label whatever the item"),
        (verdict == "random", drop, "no better than guessing"),
        (verdict == "adversarial", drop, "worse than guessing"),
        (columns["high"] < bar, drop, "far less accurate than the others"),
        (ballot.stuck, "review", "may give one label whatever the item"),
        (accuracy < bar, "review", "seems far less accurate than the others"),
        (verdict == "good", "keep", "clearly better than guessing"),
    ]
    conditions, advice, reasons = zip(*cases, strict=True)
    reason = np.select(conditions, reasons, "no sign of a problem").astype(object)
    for group in ballot.twins.proven:
        reason[group] += "; has a near copy"
    return {"advice": np.select(conditions, advice, "keep"), "reason": reason.astype(str)}


def unjudged(n_annotators: int) -> dict[str, np.ndarray]:
    """The columns of `annotators_` for mere placeholders."""
    unknown = np.full(n_annotators, np.nan)
    words = {"verdict": "too few answers", "advice": "keep", "reason": "annotators have no names"}
    verdict, advice, reason = (np.full(n_annotators, word) for word in words.values())
    numbers = dict.fromkeys(["accuracy", "low", "high"], unknown)
    return numbers | {"verdict": verdict, "skill": unknown, "advice": advice, "reason": reason}
