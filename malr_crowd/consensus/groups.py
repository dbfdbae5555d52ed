"""Groups of annotators that err together: copies, language models, or raters with their own rule.

If annotators err independently, two of them agree, beyond chance, by the product of their skills.
Any two sides then agree with each other as much as they do within themselves: by the geometric
mean of the two. Where they agree clearly less, one side shares its mistakes. The answers cannot
show which side that is. Gold can.
"""

from dataclasses import replace
from math import comb
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.spatial.distance import squareform
from scipy.special import expit, logsumexp

from malr_crowd.consensus.arrays import as_shares, pair_agreement
from malr_crowd.consensus.ballot import Ballot
from malr_utils.answers import Answers
from malr_utils.softmax import safe_log, top_class

MAX_COMPARED = 100  # the busiest annotators. A group of the others could sway few labels
N_CANDIDATES = 5  # groups to test
MIN_ITEMS = 20  # for any measure of agreement
MIN_SIDE = 0.2  # of the answers or of the annotators. The model copes with a smaller group
MAX_ACROSS = 0.8  # agreement between the sides, as a share of what independence would give
MIN_Z = 2  # standard errors, for any test
MIN_RULE_KAPPA = 0.25  # after renaming: some renaming always fits a little better by luck
COPIES_APART = 0.07  # the share of their answers on which copies may differ
COPIES_CLOSER = 3  # and they differ this many times less often than the rest
LONE_CLOSER = 10  # or this many times, where there is only one other answer to compare with
CLEAR_MAJORITY = 3  # a rule that is outnumbered so many times is taken to be the wrong one
# Logarithms of the odds that the rest is right, and the group wrong.
CLEAR, SUSPICION = 5.0, 1.0


class Split(NamedTuple):
    """A close-knit `group` and the `rest`: each is True for its annotators."""

    group: np.ndarray
    rest: np.ndarray
    kind: str  # "copies", "maybe copies", "bloc", or "rule" if one side renames the classes
    z: float  # how clear it is
    log_odds: float  # that the rest is right, before gold
    disputed: np.ndarray  # for each item: whether the two sides vote for different classes
    by_gold: float  # what gold adds to `log_odds`
    together: np.ndarray  # the group's class × the rest's: the covariance of their votes

    @property
    def chance(self) -> float:
        """That it is the group which is wrong."""
        return float(expit(self.log_odds + self.by_gold))

    def reading(self, ballot: Ballot, group_is_wrong: bool) -> Ballot:
        """The side that is wrong has one vote between them, in the other side's terms."""
        answers = ballot.answers
        wrong, right = (self.group, self.rest) if group_is_wrong else (self.rest, self.group)
        joined, backing = wrong[answers.annotator], answers.votes(right[answers.annotator])
        is_met = (backing.sum(axis=1) > 0)[answers.item]
        if self.kind == "rule":
            together = self.together if group_is_wrong else self.together.T
            # A rater who is a point high says 5 for both 4 and 5, and so backs either.
            theirs = top_class(backing)[answers.item]
            backs = is_met & (_renaming(together.T)[theirs] == answers.label)
            meant = np.where(backs, theirs, _renaming(together)[answers.label])
            answers = replace(answers, label=np.where(joined, meant, answers.label))
        # The rest may be a whole crowd, whose votes on other items are as good as ever.
        return replace(ballot, answers=answers).as_one(joined & (is_met | group_is_wrong))


def find_split(ballot: Ballot, truth: np.ndarray) -> Split | None:
    """The clearest, among the annotators who are heard. `truth` is each item's gold class or -1."""
    heard = ballot.answers.sum_by_annotator(ballot.weight) > 0
    splits = [_test(ballot, group, heard & ~group, truth) for group in _close_knit(ballot)]
    return max(filter(None, splits), key=lambda s: (round(s.z, 6), s.log_odds), default=None)


def _close_knit(ballot: Ballot) -> list[np.ndarray]:
    """The clusters of annotators that stand out most, by the agreement of each pair."""
    answers, K = ballot.answers, len(ballot.answers.classes)
    n = answers.sum_by_annotator(ballot.weight * (ballot.per_item > 1)[answers.item])
    too_few = max(np.sort(n)[::-1][MAX_COMPARED:].max(initial=0), MIN_ITEMS - 1)
    busy = np.flatnonzero(n > too_few)
    if len(busy) < 2:
        return []
    theirs = np.isin(answers.annotator, busy, kind="table")
    who = np.searchsorted(busy, answers.annotator[theirs])
    item, label = answers.item[theirs], answers.label[theirs]
    said, seen, given = (
        sparse.csr_array((np.ones(len(who)), (who, column)))
        for column in (item * K + label, item, label)
    )
    agreed, met, habit = (
        (said @ said.T).toarray(),
        (seen @ seen.T).toarray(),
        as_shares(given.toarray()),
    )
    by_chance = habit @ habit.T
    # A pair that has seldom met is taken to agree as the usual pair does.
    beyond, possible = (
        squareform(met * p, checks=False) for p in (agreed / met.clip(1) - by_chance, 1 - by_chance)
    )
    usual = beyond.sum() / max(possible.sum(), 1)
    kappa = (beyond + usual * MIN_ITEMS / 2) / (possible + MIN_ITEMS / 2)
    root, nodes = to_tree(linkage((1 - kappa).round(9).clip(0), "average"), rd=True)
    gaps = [(1 - root.dist, root)] + [
        (parent.dist - child.dist, child)
        for parent in nodes[len(busy) :]
        for child in (parent.left, parent.right)
        if not child.is_leaf()
    ]
    gaps.sort(key=lambda pair: -pair[0])
    everyone = np.arange(len(answers.annotators))
    return [np.isin(everyone, busy[node.pre_order()]) for _, node in gaps[:N_CANDIDATES]]


def _test(ballot: Ballot, group: np.ndarray, rest: np.ndarray, truth: np.ndarray) -> Split | None:
    answers = ballot.answers
    ours = answers.votes(group[answers.annotator])
    theirs = (ballot.votes - ours).round()
    met = ours.any(axis=1) & theirs.any(axis=1)
    tested = met & (ours.sum(axis=1) > 1)
    pairs = tested & (theirs.sum(axis=1) > 1)
    if tested.sum() < MIN_ITEMS:
        return None
    together = _centred(ours[met]).T @ _centred(theirs[met])
    # The group was picked for its closeness: luck alone gives the best of n pairs √(2 log n).
    needed = max(np.sqrt(2 * np.log(comb(min(np.sum(group | rest), MAX_COMPARED), 2))), MIN_Z)

    if (z := _follows_a_rule(ours[met], theirs[met], together)) > needed:
        leaning = _leaning(answers, ours, _renaming(together)) * rest
        group, rest = group | (leaning < -MIN_Z), leaning > MIN_Z
        kind, log_odds = "rule", _by_heads(rest.sum() / group.sum())
    elif pairs.sum() >= MIN_ITEMS:
        kind, log_odds, z = _sharing_mistakes(ours[pairs], theirs[pairs], needed)
    elif _may_be_copies(ours[tested], theirs[tested]):
        kind, log_odds, z = "maybe copies", 0, 0  # two experts would look the same
    else:
        return None
    sides = np.array([group, rest])
    sizes = np.maximum(as_shares(sides.sum(axis=1)), as_shares(sides @ answers.per_annotator))
    size = sizes.min() if kind == "rule" else sizes[int(log_odds < 0)]  # or the suspected side's
    if not kind or (size < MIN_SIDE and kind != "copies"):
        return None

    backed = [votes == votes.max(axis=1, keepdims=True) for votes in (ours, theirs)]
    disputed = met & ~(backed[0] & backed[1]).any(axis=1)
    gold = np.flatnonzero(disputed & (truth >= 0))
    by_gold = _wins_more(
        *(as_shares(votes[gold])[range(len(gold)), truth[gold]] for votes in (ours, theirs))
    )
    return Split(group, rest, kind, z, float(log_odds), disputed, by_gold, together)


def _wins_more(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The log odds that the rest wins most disputes, from each side's share of votes for gold."""
    wins = np.sin(np.linspace(0, np.pi / 2, 100))[:, None] ** 2  # spaced as Jeffreys' prior
    fit = safe_log(wins * theirs + (1 - wins) * ours).sum(axis=1)
    fewer, more = logsumexp(fit.reshape(2, -1), axis=1)
    return float(more - fewer)


def _sharing_mistakes(
    ours: np.ndarray, theirs: np.ndarray, needed: float
) -> tuple[str, float, float]:
    """The kind of split or "", with its `log_odds` and `z`."""
    apart, others_apart = (max(1 - pair_agreement(votes).mean(), 1e-9) for votes in (ours, theirs))
    z = _less_across(ours, theirs, MAX_ACROSS)
    if apart < min(COPIES_APART, others_apart / COPIES_CLOSER):
        # Experts agree too, and share a few mistakes. Those that they differ on show how many.
        usual = as_shares(ours).mean(axis=0)
        slack = COPIES_CLOSER * apart / max(1 - usual @ usual, apart)
        if slack < 1 and (as_copies := _less_across(ours, theirs, 1 - slack)) > needed:
            return "copies", CLEAR, max(z, as_copies)
    # The closer side has more agreement to explain, so suspicion leans that way.
    log_odds = np.clip(np.log(others_apart / apart), -SUSPICION, SUSPICION)
    return "bloc" if z > needed else "", log_odds, z


def _less_across(ours: np.ndarray, theirs: np.ndarray, share: float) -> float:
    """By how many standard errors the sides agree less than this share of the geometric mean."""
    x = (_centred(ours) * _centred(theirs)).sum(axis=1)
    a, b = share * _beyond_chance(ours), share * _beyond_chance(theirs)
    if min(a.mean(), b.mean()) <= 0:
        return 0
    # Twice each item's part in mean(a) × mean(b) - mean(x)², by the delta method.
    return _z(a * b.mean() + b * a.mean() - 2 * x * x.mean()) / 2


def _follows_a_rule(ours: np.ndarray, theirs: np.ndarray, together: np.ndarray) -> float:
    """By how many standard errors the sides agree much better once one's classes are renamed."""
    a, b = _centred(ours), _centred(theirs)
    renamed = (a * b[:, _renaming(together)]).sum(axis=1)
    possible = 1 - as_shares(ours).mean(axis=0) @ as_shares(theirs).mean(axis=0)
    luck = np.sqrt(len(together) / len(a))
    if renamed.mean() < (MIN_RULE_KAPPA + luck) * possible:
        return 0
    return _z(MAX_ACROSS * renamed - (a * b).sum(axis=1))


def _leaning(answers: Answers, ours: np.ndarray, rename: np.ndarray) -> np.ndarray:
    """By annotator: standard errors by which they follow the renamed votes more than the plain."""
    lean = (ours @ np.eye(len(rename))[rename] - ours)[answers.item, answers.label]
    return answers.sum_by_annotator(lean) / np.sqrt(answers.sum_by_annotator(lean**2).clip(min=1))


def _by_heads(odds: float) -> float:
    is_clear = not 1 / CLEAR_MAJORITY < odds < CLEAR_MAJORITY
    return CLEAR * np.sign(odds - 1) if is_clear else np.log(odds)


def _may_be_copies(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Whether the group is all but identical, though others, who beat guessing, often differ."""
    disputed = 1 - (as_shares(ours) * as_shares(theirs)).sum(axis=1)
    are_far = disputed.sum() >= max(MIN_ITEMS, LONE_CLOSER * (1 - pair_agreement(ours)).sum())
    return are_far and _z((_centred(ours) * _centred(theirs)).sum(axis=1)) > MIN_Z


def _renaming(together: np.ndarray) -> np.ndarray:
    """For each row's class, the column's that goes with it most. In a tie, its name stays."""
    return (together + 1e-9 * np.eye(len(together))).argmax(axis=1)


def _centred(votes: np.ndarray) -> np.ndarray:
    shares = as_shares(votes)
    return shares - shares.mean(axis=0)


def _beyond_chance(votes: np.ndarray) -> np.ndarray:
    """By item: the covariance of two of its answers."""
    shares = as_shares(votes)
    usual = shares.mean(axis=0)
    return pair_agreement(votes) - 2 * shares @ usual + usual @ usual


def _z(by_item: np.ndarray) -> float:
    return float(by_item.mean() / max(by_item.std() / np.sqrt(len(by_item)), 1e-9))
