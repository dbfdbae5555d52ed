"""What a reader must know before trusting the labels: plain sentences, each with a next step."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from malr_crowd.consensus.ballot import Ballot
from malr_crowd.consensus.gold import GoldCheck, defies
from malr_crowd.consensus.grades import Scale
from malr_crowd.consensus.groups import Split
from malr_utils.answers import Answers
from malr_utils.messages import count
from malr_utils.softmax import top_class

MIN_ALPHA = 0.1
MIN_ALPHA_ERRORS = 2  # standard errors above zero
MIN_GOOD_SHARE = 0.15  # of the answers: if good annotators gave so many, the others lower α
REAL_SKILL = 0.4
MAX_SWAY = 0.2  # the share of the labels that may hang on one annotator
MIN_UNANIMOUS = 50  # items outside the commonest class: people would differ on one of so many
MAX_NAMES = 5
GIVE_GOLD = "Give gold labels for a random sample of the items"


class Caution(NamedTuple):
    text: str
    share: float = 1  # of the labels that it puts in doubt


def some_are_skilled(given: Answers, verdict: np.ndarray, skill: np.ndarray) -> bool:
    """It takes three, and real skill: guessers who agree by luck vouch for each other a little."""
    good = (verdict == "good") & (skill >= REAL_SKILL)
    return good.sum() > 2 and given.per_annotator[good].sum() >= MIN_GOOD_SHARE * given.n_answers


def agreement(ballot: Ballot, scale: Scale | None) -> tuple[float, float]:
    """Krippendorff's α or NaN, and roughly its standard error if the answers were random."""
    votes = ballot.votes[ballot.per_item > 1]
    size, totals = votes.sum(axis=1), votes.sum(axis=0)
    if (n_used := np.count_nonzero(totals)) < 2:
        return np.nan, np.nan
    apart = (
        1 - np.eye(len(totals)) if scale is None else (scale.values[:, None] - scale.values) ** 2
    )
    observed = np.sum((votes @ apart * votes).sum(axis=1) / (size - 1))
    alpha = 1 - observed * (size.sum() - 1) / (totals @ apart @ totals)
    return alpha, np.sqrt(2 * (size / (size - 1)).sum() / (n_used - 1)) / size.sum()


def is_noise(alpha: float, error: float) -> bool:
    """Whether chance explains the agreement, though there are answers enough to show a little."""
    return bool(alpha < MIN_ALPHA_ERRORS * error < MIN_ALPHA)


def no_consensus(alpha: float, error: float) -> list[Caution]:
    if np.isnan(alpha) or alpha >= max(MIN_ALPHA, MIN_ALPHA_ERRORS * error):
        return []
    why, step = "agree little more than by chance", "Check the instructions and the label column."
    if alpha >= MIN_ALPHA:
        why, step = "are too few to tell their agreement from chance", "Collect more answers."
    text = (
        f"The answers hardly support a consensus: they {why} "
        f"(Krippendorff's α is {round(alpha, 2) + 0:.2f} on those that count). {step}"
    )
    return [Caution(text)]


def at_odds(given: Answers, split: Split | None, truth: np.ndarray) -> list[Caution]:
    if split is None:
        return []
    disputed = split.disputed & (truth < 0)
    text = (
        f"{_two_groups(given, split)} The answers cannot show which is right, so the "
        f"{count(int(disputed.sum()), 'item')} on which they differ are in doubt. "
        "Give gold labels for up to 30 of those to settle it."
    )
    return [Caution(text, disputed.mean())]


def settled(given: Answers, split: Split) -> Caution:
    group, rest = (_listed(given.annotators[side]) for side in (split.group, split.rest))
    if split.kind == "copies" and split.chance > 0.5:
        said = "give nearly the same answers, mistakes included, and are counted as one annotator"
        return Caution(f"{group} {said}. Give further work to only one of them.", 0)
    right, wrong = (split.rest, split.group) if split.chance > 0.5 else (split.group, split.rest)
    said = f"{_two_groups(given, split)} The labels follow {rest if split.chance > 0.5 else group}"
    if split.by_gold * (split.chance - 0.5) > 0:
        return Caution(f"{said}, as the gold labels do.", 0)
    if given.per_annotator[right].sum() > given.per_annotator[wrong].sum():
        return Caution(f"{said}, who are the majority.", 0)
    said += ", who are more people but gave fewer answers. The plain vote is probably upside down"
    return Caution(f"{said}: check a few labels by hand.", split.disputed.mean())


def _two_groups(given: Answers, split: Split) -> str:
    group, rest = (_listed(given.annotators[side]) for side in (split.group, split.rest))
    how = "Either may be making the same mistakes, as copies or language models do."
    if split.kind == "maybe copies":
        how = "The first give nearly the same answers, and may be experts or mere copies."
    if split.kind == "rule":
        renamed = split.together - np.diag(split.together.diagonal())
        ours, theirs = given.classes[list(np.unravel_index(renamed.argmax(), renamed.shape))]
        how = (
            "They differ by a rule, as with swapped classes or an offset in grades: "
            f'where the first say "{ours}", the others say "{theirs}".'
        )
    return f"The annotators form two groups: {group} on one side, and {rest} on the other. {how}"


def unchecked(ballot: Ballot) -> list[Caution]:
    alone, answered = np.sum(ballot.per_item == 1), np.count_nonzero(ballot.per_item)
    if 2 * alone <= answered:
        return []
    which = "Every item has" if alone == answered else f"{alone:,} of {answered:,} items have"
    text = (
        f"{which} only one answer that counts, and no other to check it against. The confidence "
        "in such labels is partly assumed: have some of those items answered again."
    )
    return [Caution(text, alone / answered)]


def one_annotator_decides(
    given: Answers, without: np.ndarray, label: np.ndarray, truth: np.ndarray, scale: Scale | None
) -> list[Caution]:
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
    text = (
        f"The consensus hangs on one annotator: without {names}, about {changed.max():,.0f} of "
        f"{n_items:,} labels would change or be lost. Have someone else answer their items too, "
        "or give gold labels for some of them."
    )
    return [Caution(text, changed.max() / n_items)]


def against_gold(given: Answers, checked: GoldCheck, truth: np.ndarray) -> list[Caution]:
    truth = np.where(given.per_item > 0, truth, -1)
    if not defies(truth, checked.proba):
        return []
    right = (top_class(checked.proba) == truth)[truth >= 0]
    text = (
        f"The answers match only {right.sum():,} of {len(right):,} gold labels, fewer than chance "
        "would. Unless gold was given for mistakes only, check that both name the classes alike."
    )
    return [Caution(text)]


def about_gold(given: Answers, checked: GoldCheck) -> list[Caution]:
    said = []
    if checked.tilt:
        said.append(
            "The gold labels are no random sample: their items are "
            f"{'easier' if checked.tilt > 0 else 'harder'} than the rest. They fix those items, "
            f"but cannot say how many of the other labels are right. {GIVE_GOLD} to learn that."
        )
    if len(checked.conflicts):
        said.append(
            f"Gold conflicts with a clear consensus on {_items(given.items[checked.conflicts])}. "
            "The gold label stands, but gold can be wrong too: check it."
        )
    return [Caution(text, 0) for text in said]


def never_differ(given: Answers, ballot: Ballot, truth: np.ndarray) -> list[Caution]:
    """Experts and copies look alike, if there is nobody else."""
    shared = ballot.per_item > 1
    chosen = ballot.votes[shared] > 0
    n_unusual = len(chosen) - chosen.sum(axis=0).max()
    if (truth >= 0).any() or chosen.sum() > len(chosen) or n_unusual < MIN_UNANIMOUS:
        return []
    who = "The annotators"
    if not given.anonymous:
        heard = given.sum_by_annotator(ballot.weight * shared[given.item]) > 0
        who = _listed(given.annotators[heard])
    text = (
        f"{who} agree on every one of {len(chosen):,} items. If they are copies, such as one model "
        "run twice, nothing has checked the labels, and the confidence is far too high. "
        f"{GIVE_GOLD}."
    )
    return [Caution(text, shared.mean())]


def unheard(given: Answers, ballot: Ballot, truth: np.ndarray) -> list[Caution]:
    guessed = (given.per_item > 0) & (ballot.per_item == 0) & (truth < 0)
    if not guessed.any():
        return []
    text = (
        f"Only annotators whose answers are not counted saw {_items(given.items[guessed])}. "
        "Such a label is a guess: ask someone else."
    )
    return [Caution(text, guessed.mean())]


def not_counted(given: Answers, constant: np.ndarray) -> list[Caution]:
    if not constant.any():
        return []
    text = (
        f"The answers of {_listed(given.annotators[constant])} are not counted: they seem to give "
        "one label whatever the item. Look at their work before giving them more."
    )
    return [Caution(text, 0)]


def _items(names: pd.Index) -> str:
    return f"{'item' if len(names) == 1 else 'items'} {_listed(names)}"


def _listed(names: pd.Index, word: str = "and") -> str:
    shown = [str(name) for name in names[: MAX_NAMES + 1]]
    if len(names) > MAX_NAMES + 1:
        shown[-1] = f"{len(names) - MAX_NAMES:,} others"
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} {word} {shown[-1]}"
