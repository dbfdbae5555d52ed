"""What a fit says about the annotators and about itself: `annotators_` and the warnings."""

from typing import NamedTuple

import numpy as np

from malr_crowd.consensus import cautions
from malr_crowd.consensus.advice import advise, under_both, unjudged, verdicts
from malr_crowd.consensus.annotators import cautious_interval, skill_on_classes, skill_on_grades
from malr_crowd.consensus.arrays import likeliest
from malr_crowd.consensus.explanations import Explanations
from malr_crowd.consensus.gold import GoldCheck, gold_evidence, with_gold
from malr_utils.answers import Answers
from malr_utils.softmax import normalise, top_class

GRAVE = 0.05  # a caution is a doubt if it touches this share of the labels


class Diagnosis(NamedTuple):
    columns: dict[str, np.ndarray]  # of `annotators_`
    doubts: list[str]  # what puts many labels in doubt, gravest first
    notes: list[str]  # the other cautions
    is_noise: bool  # whether the answers agree no more than by chance
    label_without: np.ndarray  # for each answer: its item's label without it, or -1
    confidence_without: np.ndarray


def diagnose(
    given: Answers, read: Explanations, truth: np.ndarray, checked: GoldCheck
) -> Diagnosis:
    """`truth` is each item's gold class, or -1."""
    ballot, scale = read.best.ballot, read.scale
    evidence = gold_evidence(truth, len(given.classes)) + read.features
    others = [fit.without_each_vote(evidence) for fit in read.fits]
    label, confidence = likeliest(read.mean(others))
    witnessed = (ballot.per_item[given.item] > (ballot.voice >= 0)) | (truth >= 0)[given.item]
    label[~witnessed], confidence[~witnessed] = -1, np.nan

    if given.anonymous:
        columns, alpha = unjudged(len(given.annotators)), cautions.agreement(ballot, scale)
    else:
        softened = with_gold(checked.proba, truth)
        modelled = [with_gold(normalise(fit.log_proba + evidence)[0], truth) for fit in read.fits]
        # With nothing to check, the model takes every answer for right; the softening does not.
        estimates = [read.mean(modelled) if witnessed.any() else softened, softened, *modelled]
        checkable = (given.sum_by_annotator(witnessed) > 0)[given.annotator]
        columns = cautious_interval(given, modelled[0], estimates, checkable)
        if np.ndim(read.features) and given.per_item.max() == 1:
            witnessed[:] = True  # the features are the witness
        judged = [_judge(given, read, rest, witnessed, truth, columns) for rest in others]
        columns |= under_both([advice for advice, _ in judged], read.weights)
        alpha = judged[0][1]

    labels = top_class(read.mean([fit.log_proba for fit in read.fits]) + evidence)
    found = [
        *cautions.no_consensus(*alpha),
        *cautions.against_gold(given, checked, truth),
        *cautions.at_odds(given, read.open, truth),
        *cautions.unchecked(ballot),
        *cautions.one_annotator_decides(given, label, labels, truth, scale),
        *cautions.never_differ(given, ballot, truth),
        *cautions.unheard(given, ballot, truth),
        *(cautions.settled(given, split) for split in read.settled),
        *cautions.about_gold(given, checked),
        *cautions.not_counted(given, read.constant),
    ]
    doubts = [caution.text for caution in found if caution.share >= GRAVE]
    notes = [caution.text for caution in found if caution.share < GRAVE]
    columns = {"n_answers": given.per_annotator} | columns
    return Diagnosis(columns, doubts, notes, cautions.is_noise(*alpha), label, confidence)


def _judge(
    given: Answers,
    read: Explanations,
    others: np.ndarray,
    witnessed: np.ndarray,
    truth: np.ndarray,
    accuracy: dict[str, np.ndarray],
) -> tuple[dict[str, np.ndarray], tuple[float, float]]:
    """Each annotator's skill and advice by one reading, and `cautions.agreement` if it matters."""
    if read.scale is None:
        skill, offsets = skill_on_classes(given, others, witnessed), {}
    else:
        skill, offset = skill_on_grades(given, others, witnessed, read.scale.values)
        offsets = {"offset": offset}
    n_checked = given.sum_by_annotator(witnessed)
    verdict = verdicts(skill, n_checked, len(given.classes))
    alpha = np.nan, np.nan  # where some are skilled, a low α only tells of the others
    if not cautions.some_are_skilled(given, verdict, skill.value):
        alpha = cautions.agreement(read.best.ballot, read.scale)
    if cautions.is_noise(*alpha):  # EM finds classes even there, and someone seems to know them
        verdict[verdict == "good"] = "unclear"
    columns = {"verdict": verdict, "skill": skill.value} | offsets
    supported = bool((truth >= 0).any()) or not cautions.no_consensus(*alpha)
    return columns | advise(accuracy | columns, skill, n_checked, read, supported), alpha
