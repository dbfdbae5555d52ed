"""What a fit says about the annotators and about itself: `annotators_` and the warnings."""

from typing import NamedTuple

import numpy as np

from malr_crowd.consensus import cautions
from malr_crowd.consensus.advice import advise, unjudged, verdicts
from malr_crowd.consensus.annotators import cautious_interval, skill_on_classes, skill_on_grades
from malr_crowd.consensus.arrays import batches
from malr_crowd.consensus.ballot import Ballot
from malr_crowd.consensus.explanations import Explanations
from malr_crowd.consensus.gold import GoldCheck, gold_evidence, with_gold
from malr_crowd.consensus.model import Explanation
from malr_utils.answers import Answers
from malr_utils.softmax import normalise, top_class


class Diagnosis(NamedTuple):
    columns: dict[str, np.ndarray]  # of `annotators_`
    doubts: list[str]  # what the model could not put right, gravest first
    notes: list[str]  # what it could
    is_noise: bool  # whether the answers agree no more than by chance
    label_without: np.ndarray  # for each answer: its item's label without it, or -1
    confidence_without: np.ndarray


def diagnose(
    given: Answers,
    ballot: Ballot,
    explanations: Explanations,
    truth: np.ndarray,
    checked: GoldCheck,
) -> Diagnosis:
    """`truth` is each item's gold class, or -1."""
    fit, scale, has_gold = explanations.best, explanations.scale, bool((truth >= 0).any())
    features = explanations.features.evidence
    evidence = gold_evidence(truth, len(given.classes)) + features
    log_joint = fit.log_joint + evidence
    others, label, confidence = _without_each_answer(given, ballot, fit, log_joint)
    n_others = ballot.answers.per_item[given.item] - (ballot.source >= 0)
    witnessed = (n_others > 0) | (truth >= 0)[given.item]
    label[~witnessed], confidence[~witnessed] = -1, np.nan

    if given.anonymous:
        columns = unjudged(len(given.annotators))
        alpha = cautions.agreement(ballot.answers, scale)
    else:
        softened = with_gold(checked.proba, truth)
        modelled = with_gold(normalise(fit.log_proba + evidence)[0], truth)
        # With nothing to check, the model takes every answer for right; the softening does not.
        estimates = [modelled, softened] if witnessed.any() else [softened, modelled]
        checkable = (given.sum_by_annotator(witnessed) > 0)[given.annotator]
        independent = with_gold(normalise(log_joint)[0], truth)
        columns = cautious_interval(given, independent, estimates, checkable)
        if np.ndim(features) and given.per_item.max() == 1:
            witnessed[:] = True  # the features are the witness
        if scale is None:
            skill, offsets = skill_on_classes(given, others, witnessed), {}
        else:
            skill, offset = skill_on_grades(given, others, witnessed, scale.values)
            offsets = {"offset": offset}
        n_checked = given.sum_by_annotator(witnessed)
        verdict = verdicts(skill, n_checked, len(given.classes))
        alpha = np.nan, np.nan  # where some are skilled, a low α only tells of the others
        if not cautions.some_are_skilled(given, verdict, skill.value):
            alpha = cautions.agreement(ballot.answers, scale)
        if cautions.is_noise(*alpha):  # EM finds classes even there, and someone seems to know them
            verdict[verdict == "good"] = "unclear"
        columns |= {"verdict": verdict, "skill": skill.value} | offsets
        supported = has_gold or not (cautions.no_consensus(*alpha) or ballot.twins.untestable)
        columns |= advise(columns, skill, n_checked, ballot, scale, supported)

    rival = explanations.rival
    camps = cautions.camps(given, rival, columns["verdict"], has_gold)
    is_settled = rival is not None and rival.weight in (0, 1) and bool(has_gold or not rival.weight)
    doubts = [
        *cautions.no_consensus(*alpha),
        *cautions.against_gold(given, checked, truth),
        *([] if is_settled else camps),
        *cautions.unchecked(ballot.answers),
        *cautions.one_annotator_decides(given, label, top_class(log_joint), truth, scale),
        *([] if has_gold else cautions.never_differ(given, ballot)),
        *cautions.maybe_copies(given, ballot),
        *cautions.unheard(given, ballot, truth),
    ]
    notes = [
        *(camps if is_settled else []),
        *cautions.about_gold(given, checked),
        *cautions.not_counted(given, ballot),
    ]
    columns = {"n_answers": given.per_annotator} | columns
    return Diagnosis(columns, doubts, notes, cautions.is_noise(*alpha), label, confidence)


def _without_each_answer(
    given: Answers, ballot: Ballot, fit: Explanation, log_joint: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each answer's item's probabilities, label and confidence without it (or its twin's)."""
    others = np.empty((given.n_answers, len(given.classes)))
    label, confidence = np.empty(given.n_answers, dtype=np.int16), np.empty(given.n_answers)
    for part in batches(others):
        source = ballot.source[part]
        own = fit.log_answer.take(source, axis=0)
        own[source < 0] = 0
        proba = normalise(log_joint.take(given.item[part], axis=0) - own)[0]
        others[part], label[part], confidence[part] = proba, top_class(proba), proba.max(axis=1)
    return others, label, confidence
