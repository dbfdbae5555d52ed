"""What a reader must know before trusting the labels: plain sentences, each with a next step."""

from dataclasses import replace

import numpy as np
import pandas as pd

from malr_crowd.agreement import table_agreement
from malr_crowd.agreement.scale import is_numeric
from malr_crowd.consensus.ballot import Ballot
from malr_crowd.consensus.camps import Rival
from malr_crowd.consensus.gold import GoldCheck, defies
from malr_crowd.consensus.grades import Scale
from malr_utils.answers import Answers
from malr_utils.softmax import top_class

MIN_ALPHA = 0.1
MIN_ALPHA_ERRORS = 2  # standard errors above zero
MIN_GOOD_SHARE = (
    0.15  # of the answers: if good annotators gave so many, a low α is the others' fault
)
REAL_SKILL = 0.4
MAX_SWAY = 0.2  # the share of the labels that may hang on one annotator
MIN_UNANIMOUS = 50  # items outside the commonest class: people would differ on one of so many
MAX_NAMES = 5
GIVE_GOLD = "Give gold labels for a random sample of the items"


def some_are_skilled(given: Answers, verdict: np.ndarray, skill: np.ndarray) -> bool:
    """It takes three, and real skill: guessers who agree by luck vouch for each other a little."""
    good = (verdict == "good") & (skill >= REAL_SKILL)
    return good.sum() > 2 and given.per_annotator[good].sum() >= MIN_GOOD_SHARE * given.n_answers


def agreement(answers: Answers, scale: Scale | None) -> tuple[float, float]:
    """Krippendorff's α or NaN, and roughly its standard error if the answers were random."""
    size = answers.per_item[answers.per_item > 1]
    if not len(size):
        return np.nan, np.nan
    # α does not ask who answered, so each answer gets its place within its item for a name.
    place = pd.Series(answers.item).groupby(answers.item).cumcount().to_numpy()
    nameless = replace(answers, annotator=place, annotators=pd.RangeIndex(size.max()))
    nameless = replace(nameless, anonymous=True, ordered=True)
    level = "nominal" if scale is None else "interval" if is_numeric(answers.classes) else "ordinal"
    alpha = table_agreement(nameless, n_boot=0, level=level)["value"]["krippendorff_alpha"]
    n_used = max(len(np.unique(answers.label)), 2)
    return alpha, np.sqrt(2 * (size / (size - 1)).sum() / (n_used - 1)) / size.sum()


def is_noise(alpha: float, error: float) -> bool:
    """Whether chance explains the agreement, though there are answers enough to show a little."""
    return bool(alpha < MIN_ALPHA_ERRORS * error < MIN_ALPHA)


def no_consensus(alpha: float, error: float) -> list[str]:
    if np.isnan(alpha) or alpha >= max(MIN_ALPHA, MIN_ALPHA_ERRORS * error):
        return []
    why, step = "agree little more than by chance", "Check the instructions and the label column."
    if alpha >= MIN_ALPHA:
        why, step = "are too few to tell their agreement from chance", "Collect more answers."
    return [
        f"The answers hardly support a consensus: they {why} "
        f"(Krippendorff's α is {round(alpha, 2) + 0:.2f} on those that count). {step}"
    ]


def camps(given: Answers, rival: Rival | None, verdict: np.ndarray, has_gold: bool) -> list[str]:
    if rival is not None and rival.shift:
        return [_offset(given, rival, has_gold)]
    if rival is not None:
        return [
            "The plain vote is probably upside down: most annotators, or the gold labels, go "
            "against it. The labels follow them and not the vote. Check a few by hand."
        ]
    n_with, n_against = np.isin(verdict, ["good", "weak"]).sum(), np.sum(verdict == "adversarial")
    if has_gold or n_against < max(n_with / 2, 1):
        return []
    return [
        f"The annotators form two camps: {n_with:,} with the consensus and {n_against:,} against "
        f"it. If those are the ones who are right, the labels are upside down. {GIVE_GOLD}: ten "
        "would settle it."
    ]


def _offset(given: Answers, rival: Rival, has_gold: bool) -> str:
    names = _listed(given.annotators[rival.camp])
    grades = "grades" if rival.camp.sum() == 1 else "grade"
    direction = "higher" if rival.shift > 0 else "lower"
    said = f"There is an offset between raters: {names} {grades} {direction} than the rest."
    if rival.weight in (0, 1):
        whom = f"{names}" if rival.weight else "the rest"
        if has_gold:
            whom += ", as the gold labels allow"
        return f"{said} The labels follow {whom}. Agree with the raters on what each grade means."
    return (
        f"{said} The answers cannot say who is right, so the confidence allows for both. "
        f"{GIVE_GOLD}: ten would settle it."
    )


def unchecked(answers: Answers) -> list[str]:
    alone, answered = np.sum(answers.per_item == 1), np.count_nonzero(answers.per_item)
    if 2 * alone <= answered:
        return []
    which = "Every item has" if alone == answered else f"{alone:,} of {answered:,} items have"
    return [
        f"{which} only one answer that counts, and no other to check it against. The confidence "
        "in such labels is partly assumed: have some of those items answered again."
    ]


def one_annotator_decides(
    given: Answers, without: np.ndarray, label: np.ndarray, truth: np.ndarray, scale: Scale | None
) -> list[str]:
    """`without` is each answer's item's label without that answer, or -1 if it would have none."""
    changes = without != label[given.item]
    if scale is not None:  # 71 for 72 is no change
        moved = np.abs(scale.values[without] - scale.values[label[given.item]])
        changes = (without < 0) | (moved > scale.is_fine * 2 * scale.scatter)
    changed = given.sum_by_annotator(changes & (truth < 0)[given.item])
    n_items = np.count_nonzero(given.per_item)
    if given.anonymous or changed.max() <= max(MAX_SWAY * n_items, 2):
        return []
    names = _listed(given.annotators[changed == changed.max()], "or")
    return [
        f"The consensus hangs on one annotator: without {names}, about {changed.max():,.0f} of "
        f"{n_items:,} labels would change or be lost. Have someone else answer their items too, "
        "or give gold labels for some of them."
    ]


def against_gold(given: Answers, checked: GoldCheck, truth: np.ndarray) -> list[str]:
    truth = np.where(given.per_item > 0, truth, -1)
    if not defies(truth, checked.proba):
        return []
    right = (top_class(checked.proba) == truth)[truth >= 0]
    return [
        f"The answers match only {right.sum():,} of {len(right):,} gold labels, fewer than chance "
        "would. Unless gold was given for mistakes only, check that both name the classes alike."
    ]


def about_gold(given: Answers, checked: GoldCheck) -> list[str]:
    said = []
    if checked.tilt:
        said.append(
            "The gold labels are no random sample: their items are "
            f"{'easier' if checked.tilt > 0 else 'harder'} than the rest. They fix those items, "
            f"but cannot say how many of the other labels are right. {GIVE_GOLD} to learn that."
        )
    if len(checked.conflicts):
        items = "item" if len(checked.conflicts) == 1 else "items"
        said.append(
            f"Gold conflicts with a clear consensus on {items} "
            f"{_listed(given.items[checked.conflicts])}. The gold label stands, but gold can be "
            "wrong too: check it."
        )
    return said


def never_differ(given: Answers, ballot: Ballot) -> list[str]:
    """Experts and copies look alike, if there is nobody else."""
    shared = ballot.answers.per_item > 1
    chosen = ballot.answers.votes()[shared] > 0
    if chosen.sum() > len(chosen) or len(chosen) - chosen.sum(axis=0).max() < MIN_UNANIMOUS:
        return []
    heard = (ballot.source >= 0) & shared[given.item]
    who = "The annotators"
    if not given.anonymous:
        who = _listed(given.annotators[given.sum_by_annotator(heard) > 0])
    return [
        f"{who} agree on every one of {len(chosen):,} items. If they are copies, such as one model "
        "run twice, nothing has checked the labels, and the confidence is far too high. "
        f"{GIVE_GOLD}."
    ]


def maybe_copies(given: Answers, ballot: Ballot) -> list[str]:
    return [
        f"{_listed(given.annotators[group])} give nearly the same answers. Too few others answered "
        "to tell experts from copies, so the confidence allows for both. Have one more annotator "
        "answer some of their items."
        for group in ballot.twins.untestable
    ]


def unheard(given: Answers, ballot: Ballot, truth: np.ndarray) -> list[str]:
    if not (n := np.sum((given.per_item > 0) & (ballot.answers.per_item == 0) & (truth < 0))):
        return []
    return [
        f"Only annotators whose answers are not counted saw {n:,} of the items, so those labels "
        "are guesses. Have those items answered again."
    ]


def not_counted(given: Answers, ballot: Ballot) -> list[str]:
    """What the model has put right: who was counted once, and who was set aside."""
    said = [
        f"{_listed(given.annotators[group])} give nearly the same answers, mistakes included, and "
        "are counted as one annotator. Give further work to only one of them."
        for group in ballot.twins.proven
    ]
    if ballot.constant.any():
        said.append(
            f"The answers of {_listed(given.annotators[ballot.constant])} are not counted: they "
            "seem to give one label whatever the item. Look at their work before giving them more."
        )
    return said


def _listed(names: pd.Index, word: str = "and") -> str:
    shown = [str(name) for name in names[: MAX_NAMES + 1]]
    if len(names) > MAX_NAMES + 1:
        shown[-1] = f"{len(names) - MAX_NAMES:,} others"
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} {word} {shown[-1]}"
