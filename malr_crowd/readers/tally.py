"""Which of a file's entries count as answers. Each that does not is tallied under one reason."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from malr_crowd.readers import cells, names
from malr_crowd.readers.names import loose_key
from malr_crowd.readers.request import Unclear
from malr_utils.messages import count, listing

RULES = {  # for an annotator's several answers to one item
    "last": "a later answer corrects an earlier one",
    "ticks": "each row is one tick of a set",
    "separate": "several people share a name",
    "commonest": "an annotator's commonest label counts, and a tie does not",
}
NAMELESS = r"anon(ym(ous|e)?)?( user)?|unknown|guest|none|n/?a|null"
FEW_TIES, SHARE_OF_TIES = 2, 0.02  # more than both is no slip, but the file's design
EARLIEST_TIME = 1e8  # seconds since 1970; a smaller number is a duration


@dataclass
class Entries:
    """Columns of equal length, which entries still count, and why the others do not."""

    item: pd.Categorical
    who: pd.Categorical
    label: pd.Categorical
    counted: np.ndarray
    left_out: Counter[str] = field(default_factory=Counter)

    def leave_out(self, which: np.ndarray, reason: str) -> None:
        self.left_out[reason] += int((which & self.counted).sum())
        self.counted &= ~which

    def keep(self, rows: pd.DataFrame, kept: pd.Series, reason: str) -> pd.DataFrame:
        """Of some entries, indexed by their places, leave out all but `kept`."""
        self.leave_out(np.isin(np.arange(len(self.counted)), rows.index[~kept]), reason)
        return rows[kept]

    @property
    def given(self) -> pd.Categorical:
        """The labels that count; the others are missing."""
        return pd.Categorical.from_codes(
            np.where(self.counted, self.label.codes, -1), dtype=self.label.dtype
        )

    def summary(self) -> str:
        reasons = ", ".join(f"{n:,} {why}" for why, n in self.left_out.most_common() if n)
        n = self.left_out.total()
        return f"Left out {n:,} of {n + self.counted.sum():,} entries: {reasons}."


def once_each(entries: Entries, rule: str | None, when: pd.Series | None, notes: list[str]) -> None:
    """An annotator's several answers to one item count as one, by the rule that the file shows."""
    pair = entries.item.codes.astype(int) * len(entries.who.categories) + entries.who.codes
    rows = pd.DataFrame({"pair": pair, "label": entries.label.codes})[entries.counted]
    n_pairs, rows = rows["pair"].nunique(), rows[rows["pair"].duplicated(keep=False)]
    if rows.empty:
        return
    repeating = entries.who[rows.index].unique()
    shared = [n for n in repeating if rule == "separate" or re.fullmatch(NAMELESS, loose_key(n))]
    if shared:
        _separate(entries, shared)
        notes.append(f"Took each answer by {listing(shared)} for another person's.")
        return once_each(entries, None, when, notes)
    n_repeats = len(rows) - rows["pair"].nunique()
    notes.append(f"Merged {count(n_repeats, 'repeated answer')}: an annotator counts once an item.")
    times = None if when is None else in_time(when.iloc[rows.index])
    if rule == "ticks":
        _join_ticks(entries, rows)
        rows = entries.keep(rows, ~rows["pair"].duplicated(), "joined into a set of ticks")
    elif rule == "last" or (rule is None and times is not None and n_repeats < n_pairs / 2):
        time = pd.Series(rows.index if times is None else times, rows.index)
        time = time.rank(method="first") if rule == "last" else time  # the later of equal times
        is_last = time == time.groupby(rows["pair"]).transform("max")
        are_alike = rows.groupby("pair")["label"].transform("nunique") == 1
        rows = entries.keep(rows, is_last | are_alike, "corrected later")
    _commonest(entries, rows, max(FEW_TIES, SHARE_OF_TIES * n_pairs) if rule is None else np.inf)


def _commonest(entries: Entries, rows: pd.DataFrame, most_ties: float) -> None:
    uses = rows.groupby(["pair", "label"])["pair"].transform("size")
    is_top = uses == uses.groupby(rows["pair"]).transform("max")
    rows = entries.keep(rows, is_top & ~rows.duplicated(), "repeated")
    is_tied = rows["pair"].duplicated(keep=False)
    if (ties := rows["pair"][is_tied].nunique()) > most_ties:
        at = rows.index[is_tied][0]
        raise Unclear(
            f"In {count(ties, 'case')} an annotator gives one item several labels, as "
            f"{listing([entries.who[at]])} does on {listing([entries.item[at]])}. If a column "
            "tells those rows apart, add it with --item; otherwise choose with --repeats.",
            [(RULES[name], {"repeats": name}) for name in ("ticks", "last", "separate")],
        )
    entries.keep(rows, ~is_tied, "contradicted by their own annotator")


def _separate(entries: Entries, shared: list) -> None:
    """Numbered by item and label, so that the order of the rows does not matter."""
    at = np.flatnonzero(entries.who.isin(shared) & entries.counted)
    at = at[np.lexsort([np.asarray(c[at]).astype(str) for c in (entries.label, entries.item)])]
    who = np.asarray(entries.who, object)
    who[at] = [f"{name} #{number}" for number, name in enumerate(who[at], 1)]
    entries.who = names.categorical(who)


def _join_ticks(entries: Entries, rows: pd.DataFrame) -> None:
    label = np.asarray(entries.label, object)
    ticks = pd.Series(label[rows.index], rows.index, object).groupby(rows["pair"])
    label[rows.index] = ticks.transform(lambda t: " + ".join(sorted({*map(str, t)}, key=loose_key)))
    entries.label = names.categorical(label)


def in_time(when: pd.Series) -> np.ndarray | None:
    """In their order, if all are times and it does not matter which number is the day."""
    if (numbers := cells.as_number(when)).notna().all():
        return numbers.to_numpy() if numbers.min() > EARLIEST_TIME else None
    text = when.astype(str).str.replace(r" [A-Z]{3,4}\b", "", regex=True)  # a time zone's name
    for styles in [{"format": "ISO8601"}], [{"format": "mixed", "dayfirst": d} for d in (0, 1)]:
        ranks = [pd.to_datetime(text, errors="coerce", utc=True, **s).rank() for s in styles]
        if ranks[0].notna().all() and ranks[0].equals(ranks[-1]):
            return ranks[0].to_numpy()
    return None
