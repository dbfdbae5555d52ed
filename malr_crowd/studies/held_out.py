"""The constants of `CrowdClassifier`, chosen on some families of crowds and judged on another."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import logit

from malr_crowd.consensus.accuracy import Strays
from malr_crowd.consensus.arrays import as_shares
from malr_crowd.consensus.ballot import Ballot
from malr_crowd.consensus.confidence import Softening, soften
from malr_crowd.consensus.diagnosis import diagnose
from malr_crowd.consensus.explanations import explain_crowd
from malr_crowd.consensus.gold import Truth, check_on_gold
from malr_crowd.consensus.grades import find_scale
from malr_crowd.consensus.model import ROUNDS, STRENGTH, Explanation, Run
from malr_crowd.studies.budget import first_round
from malr_crowd.studies.crowds import Crowd
from malr_crowd.studies.scores import agreement_with_gold, log_loss, score_intervals, score_labels
from malr_utils.answers import Answers
from malr_utils.models.raykar import confusion_counts, vote_log_likelihood
from malr_utils.softmax import normalise, safe_log

FIRST_GUESS = Softening(0.1, 0.1, 0.1)  # where each search sets out
SPARE = 0.1  # in log odds. With none, the range holds just under 85% of the crowds left out

Soften: TypeAlias = Callable[[Softening], np.ndarray]  # gives a crowd's probabilities


def baseline(answers: Answers) -> Soften:
    """Plain Dawid–Skene from the vote, with the whole crowd's matrix as each annotator's prior."""
    ballot, K = Ballot.of(answers), len(answers.classes)
    posterior, log_shares = ballot.shares, safe_log(ballot.shares.mean(axis=0))
    for _ in range(ROUNDS):
        counts = confusion_counts(answers, posterior)
        matrices = counts + STRENGTH * K * as_shares(counts.sum(axis=0))
        posterior = normalise(log_shares + vote_log_likelihood(answers, as_shares(matrices)))[0]
    # Softening needs no habits, and no answer's own weight.
    run = Run(posterior, matrices, None, None, [])  # type: ignore[arg-type]
    crowd, unused = ballot.shares.T @ ballot.votes, np.empty(0)
    fit = Explanation(ballot, run, crowd, log_shares, unused, safe_log(posterior), False)
    return partial(soften, fit, 1, 0)


def held_out_crowds(
    crowds: dict[str, Crowd], family: dict[str, str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each crowd's scores under the constants that the other families chose, and those constants.

    The last row of the constants is the choice of all the families together.
    """
    read, plain, planned = {}, {}, {}
    for name, (answers, truth) in crowds.items():
        scale = find_scale(answers, is_listed=False)
        read[name] = explain_crowd(answers, Truth.none(len(answers)), scale)
        plain[name] = baseline(answers)
        model = first_round(answers, 0).follow_plan(len(answers)).model
        planned[name] = score_labels(answers, model.consensus_proba_, truth)

    scores, constants = [], []
    for left_out in [*dict.fromkeys(family.values()), "none"]:
        choosers = [name for name in crowds if family[name] != left_out]
        ours = _best_softening([(read[name].proba, crowds[name][1]) for name in choosers])
        theirs = _best_softening([(plain[name], crowds[name][1]) for name in choosers])
        seen = {n: score_labels(a, read[n].proba(ours), truth) for n, (a, truth) in crowds.items()}
        strays = _strays([seen[name] for name in choosers])
        constants.append({"left_out": left_out} | _as_row(ours) | strays._asdict())
        for name in (name for name in crowds if family[name] == left_out):
            answers, truth = crowds[name]
            no_gold = Truth.none(len(answers))
            checked = check_on_gold(read[name].proba(ours), no_gold, answers)
            columns = diagnose(answers, read[name], no_gold.label, checked).columns
            simple = score_labels(answers, plain[name](theirs), truth)
            scores.append(
                {"dataset": name}
                | seen[name]
                | score_intervals(columns, agreement_with_gold(answers, truth))
                | _range("range", strays, seen[name])
                | {"planned_acc": planned[name]["consensus_acc"]}
                | _range("planned", strays, planned[name])
                | {"baseline_acc": simple["consensus_acc"], "baseline_log_loss": simple["log_loss"]}
            )
    return pd.DataFrame(scores), pd.DataFrame(constants)


def _best_softening(crowds: list[tuple[Soften, np.ndarray]]) -> Softening:
    """The constants with the least mean log loss, to two digits."""

    def loss(values: np.ndarray) -> float:
        by = Softening(*values)
        return float(np.mean([log_loss(proba(by), truth) for proba, truth in crowds]))

    best = minimize(loss, FIRST_GUESS, bounds=[(0.001, 1)] * 3, options={"ftol": 1e-6})
    return Softening(*best.x.round(2))


def _strays(scores: list[dict[str, float]]) -> Strays:
    """The narrowest range that holds all these crowds' accuracy, with a little to spare."""
    table = pd.DataFrame(scores) / 100
    above = logit(table["consensus_acc"]) - logit(table["mean_confidence"])
    return Strays(*np.round([SPARE - above.min(), SPARE + above.max()], 2))


def _range(name: str, strays: Strays, scores: dict[str, float]) -> dict[str, float]:
    low, high = 100 * strays.around(scores["mean_confidence"] / 100)
    return {f"{name}_low": low, f"{name}_high": high}


def _as_row(softening: Softening) -> dict[str, float]:
    """`power` is that on a lone, skilled answer to two classes."""
    return {
        "strength": STRENGTH,
        "anchor": np.inf,  # the classes' shares are the vote's
        "power": round(1 / (1 + softening.overlap), 2),
        "overlap": softening.overlap,
        "vote_power": softening.vote,
        "slip": softening.slip,
    }
