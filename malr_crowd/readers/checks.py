"""General checks on a table's columns. A layout is guessed only if its reading passes them."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from malr_crowd.readers.names import LIKE_MISSING, Names, loose_key, words
from malr_crowd.readers.records import first_nested

MOSTLY, SHORT_SCALE = 0.9, 10
SAMPLE_ROWS, SAMPLE_CELLS = 2_000, 50_000  # the checks on labels need no more
TICKS = dict.fromkeys(["1", "true", "x", "on"], True) | dict.fromkeys(["0", "false", ""], False)
SPANS, BOXES, FREE_TEXT = "spans by character offset", "boxes or other regions", "free text"
NOT_READ = {  # by the keys that give them away
    SPANS: r"start|(start|end)_?(offset|char)|spans|entities|from_id",
    BOXES: r"x|left|x_?min|points|bbox|boundingboxes|rle|segmentation|pngimagedata",
}


class Rows:
    """How a table's columns group its rows."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame, self.n = frame, len(frame)
        self.codes = cache(lambda name: pd.factorize(frame[name])[0] + 1)
        self.groups = cache(self._groups)

    def _groups(self, *names: Hashable) -> int:
        key = self.codes(names[0])
        for name in names[1:]:
            key = pd.factorize(key)[0] * (self.n + 1) + self.codes(name)
        return len(pd.unique(key))

    def repeat(self, *names: Hashable) -> bool:
        """Many rows share their values with another row."""
        return self.groups(*names) <= 0.75 * self.n

    def identify(self, *names: Hashable) -> bool:
        """Nearly every row has its own combination, as with an item and an annotator."""
        possible = np.prod([self.groups(name) for name in names], dtype=float)
        return possible >= MOSTLY * self.n and self.groups(*names) >= MOSTLY * self.n

    def varies_within(self, name: Hashable, *groups: Hashable) -> bool:
        given = self.frame[name].notna()
        rows = self if given.all() else Rows(self.frame.loc[given, [*{name, *groups}]])
        return rows.groups(*groups, name) > rows.groups(*groups)

    def distinct(self, names: Names) -> list[Hashable]:
        """One of `worker_id` and `worker_name` is enough, if they group the rows alike."""
        return list({self.codes(name).tobytes(): name for name in names[::-1]}.values())[::-1]


class Vocabulary:
    """Which columns share their labels, as annotators do."""

    def __init__(self, frame: pd.DataFrame) -> None:
        key_of = cache(loose_key)
        most = min(SAMPLE_ROWS, 100 + SAMPLE_CELLS // max(frame.shape[1], 1))
        self.counts: dict[Hashable, Counter] = {name: Counter() for name in frame}
        for counts, cells in zip(self.counts.values(), frame.to_numpy(object).T, strict=True):
            cells = cells[pd.notna(cells)] if pd.isna(cells[:most]).any() else cells
            for cell, n in Counter(cells[:most].tolist()).items():
                if (key := key_of(cell)) and key not in LIKE_MISSING:
                    counts[key] += n
        self._merge_fine_scale()

    def _merge_fine_scale(self) -> None:
        """On a scale such as 0 to 100, annotators share a range rather than exact numbers."""
        keys = [*set().union(*self.counts.values())]
        number = dict(zip(keys, as_number(pd.Series(keys, dtype=object)), strict=True))
        found = {name: np.array([number[key] for key in c]) for name, c in self.counts.items()}
        found = {name: n for name, n in found.items() if len(n) > 2 and np.isfinite(n).all()}
        is_fine = {name: len(n) > SHORT_SCALE or (n % 1).any() for name, n in found.items()}
        if sum(is_fine.values()) < max(2, len(found) / 2):
            return
        low, high = np.median([(n.min(), n.max()) for n in found.values()], axis=0)
        for name, numbers in found.items():
            is_within = np.abs(numbers - (low + high) / 2) <= high - low
            if is_within.mean() >= MOSTLY and np.ptp(numbers) > (high - low) / 4:
                self.counts[name] = Counter({"(scale)": self.counts[name].total()})

    @cached_property
    def foreign(self) -> set[Hashable]:
        """The columns that mostly hold values that no other has."""
        users = Counter(key for counts in self.counts.values() for key in counts)
        own = {n: sum(c[key] for key in c if users[key] == 1) for n, c in self.counts.items()}
        return {name for name, counts in self.counts.items() if own[name] > counts.total() / 2}

    def groups(self) -> list[list[Hashable]]:
        """The other columns that have any labels, in groups that share none; the largest first."""
        names = [name for name, c in self.counts.items() if c and name not in self.foreign]
        linked = DisjointSet(names)
        first_user: dict[str, Hashable] = {}
        for name in names:
            for key in self.counts[name]:
                linked.merge(name, first_user.setdefault(key, name))
        groups = defaultdict(list)
        for name in names:
            groups[linked[name]].append(name)
        return sorted((g for g in groups.values() if len(g) > 1), key=len, reverse=True)


def as_number(cells: pd.Series) -> pd.Series:
    """NaN for what is no number. A comma is a decimal mark."""
    codes, names = pd.factorize(cells)
    plain = np.array([str(name).strip().replace(",", ".") for name in names.tolist()], object)
    numbers = np.append(pd.to_numeric(plain, errors="coerce").astype(float), np.nan)
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan)[codes], cells.index)


def is_numeric(column: pd.Series, whole: bool = False) -> bool:
    numbers = as_number(column.dropna().head(SAMPLE_ROWS))
    is_whole = (numbers >= 0) & (numbers % 1 == 0)
    return len(numbers) > 0 and bool((is_whole if whole else numbers.notna()).all())


def is_ticks(column: pd.Series) -> bool:
    return all(loose_key(cell) in TICKS for cell in column.dropna().unique())


def ticks(frame: pd.DataFrame) -> np.ndarray:
    codes, cells = pd.factorize(frame.to_numpy(object).ravel())
    return np.array([*(TICKS[loose_key(c)] for c in cells), False])[codes].reshape(frame.shape)


def names_rows(column: pd.Series) -> bool:
    return column.nunique() >= MOSTLY * len(column) > 2


def is_serial(column: pd.Series) -> bool:
    """Ids, times and remarks hardly ever recur. Nor need ratings, but they are numbers."""
    return names_rows(column.dropna()) and not is_numeric(column)


def pair_agreement(cells: np.ndarray) -> float:
    """How often two cells of one row are equal."""
    row, column = np.nonzero(pd.notna(cells))
    label = pd.factorize(cells[row, column])[0]
    alike, size = np.unique(row * len(label) + label, return_counts=True)[1], np.bincount(row)
    return float(alike @ (alike - 1)) / max(float(size @ (size - 1)), 1)


def sums_up(frame: pd.DataFrame, name: Hashable) -> bool:
    """Whether a column is the others' sum, mean or majority, beyond what chance would give."""
    frame = frame.head(SAMPLE_ROWS)[frame[name].head(SAMPLE_ROWS).notna()]
    others = frame.drop(columns=name)
    if others.shape[1] < 2 or len(frame) < 5 or others.nunique(axis=1).max() < 2:
        return False
    ours, numbers = as_number(frame[name]), others.apply(as_number)
    if any(((ours - numbers.agg(how, axis=1)).abs() < 0.051).all() for how in ("sum", "mean")):
        return True
    codes = pd.factorize(frame.to_numpy(object).ravel())[0].reshape(frame.shape)
    votes = np.array([((codes == c[:, None]) & (codes >= 0)).sum(axis=1) for c in codes.T]).T
    is_ours = frame.columns == name
    if _is_derived(codes[:, is_ours][:, 0], codes[:, ~is_ours]):
        return True
    votes -= codes == codes[:, is_ours]
    misses = ((votes < votes.max(axis=1, keepdims=True)) & (codes >= 0)).sum(axis=0)
    return others.shape[1] > 2 and not misses[is_ours][0] and misses[~is_ours].mean() >= 2


def _is_derived(ours: np.ndarray, others: np.ndarray) -> bool:
    """Like a flag for unanimity: the others' answers fix it, though it is not what they say."""
    patterns, pattern = np.unique(np.sort(others), axis=0, return_inverse=True)
    is_fixed = len({*zip(pattern.ravel(), ours, strict=True)}) == len(patterns)
    is_tested = len(ours) - len(patterns) >= 15 and np.unique(ours, return_counts=True)[1].min() > 3
    is_own = (others != ours[:, None]).all(axis=1).any() and len(set(ours)) > 1
    return bool(is_fixed and is_tested and is_own and len(patterns) > 2)


def predicts(frame: pd.DataFrame, name: Hashable, group: Names) -> bool:
    """Whether a column with few values tells the group's labels, as they would in other words."""
    head = frame.head(SAMPLE_ROWS)
    cells = head[[*group[:10]]].set_axis(head[name].to_numpy()).stack().dropna()
    table = pd.crosstab(cells.index.get_level_values(0), cells.to_numpy()).to_numpy()
    if not (1 < len(table) <= table.shape[1] + 1 and len(head) >= 8):
        return False
    commonest = table.sum(axis=0).max()
    gain = (table.max(axis=1).sum() - commonest) / max(table.sum() - commonest, 1)
    return gain > max(0.25, 1.4 / np.sqrt(len(head)))  # few rows can match by chance


def is_free_text(column: pd.Series, item: np.ndarray | None = None) -> bool:
    """Labels are short, or recur from item to item."""
    item = np.arange(len(column)) if item is None else item
    pairs = pd.DataFrame({"label": column, "item": item})
    uses = pairs.dropna().head(SAMPLE_ROWS).drop_duplicates()["label"].value_counts()
    uses = uses[uses > 0]
    is_long = sum(len(str(label).split()) for label in uses.index) >= 3 * len(uses)
    return is_long and (uses == 1).sum() >= max(5, 0.8 * len(uses))


def not_read(column: pd.Series) -> str | None:
    """What a column of JSON holds, if that is not a label or a list of labels."""
    value = first_nested(column)
    parts = value if isinstance(value, list) else [value]
    if not any(isinstance(part, list | dict) for part in parts):
        return None
    keys = re.findall(r"'(\w+)':", repr(value).lower())
    kinds = [kind for kind, key in NOT_READ.items() if any(re.fullmatch(key, k) for k in keys)]
    is_offsets = isinstance(parts[0], list) and len(parts[0]) == 3 and str(parts[0][0]).isdecimal()
    return SPANS if is_offsets else next(iter(kinds), "JSON that is not a label")


def refusal(what: str, kind: str) -> ValueError:
    kind += " (such as a transcription)" * (kind == FREE_TEXT)
    return ValueError(
        f"{what} holds {kind}. Spans, boxes and transcriptions are not read: only answers that "
        "choose a class for a whole item, or tags in CoNLL columns."
    )


def has_word(name: Hashable, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words(name))
