"""What a table's columns have to do with each other: how they group rows, and share labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from malr_crowd.readers import cells, names
from malr_crowd.readers.cells import MOSTLY, SAMPLE_CELLS, SAMPLE_ROWS, SHORT_SCALE, as_number
from malr_crowd.readers.names import Names, has_word, header_key, role, with_role
from malr_crowd.readers.records import HEAD_ROWS, split
from malr_crowd.readers.request import FILE, Request

FEW_ROWS, MOST_CLASS_COLUMNS = 10, 200
MIXED = 1.5  # texts to an id. With fewer, some texts may only be garbled
# Words in a header that is no annotator's. The second kind might be someone's initials or name.
SETTLES = r"gold(en)?|truth|true|maj(ority)?|consensus|final|aggregated?|gt|correct|expected|actual"
SETTLES += (
    r"|(adjudicat|arbit|reconcil|resol[uv]|curat|harmoni[sz]|tiebreak).*|agreed|chosen|merged"
)
OTHER = r"agg|mode|mean|avg|average|median|sd|std|sum|total|counts?|n|num|freq(uency)?|is|has|age"
OTHER += r"|agree(ment)?|conf(idence)?|comments?|notes?|batch|split|fold|length|year|condition"
OTHER += r"|target|decision|verdict|reference|overall|outcome|difficulty|session|gender|sex|group"
OTHER += r"|source|domain|dataset|lang(uage)?|match(es)?|equal|diff(erence)?|disagree(ment)?"


def is_described(name: Hashable) -> bool:
    """Whether a header suggests that its column is no annotator's."""
    return role(name) not in (None, "annotator") or has_word(name, f"{SETTLES}|{OTHER}")


class Table:
    """A table and what the user said of it. Each fact about its columns is worked out once."""

    def __init__(self, frame: pd.DataFrame, request: Request) -> None:
        self.frame, self.request, self.n = frame, request, len(frame)
        self.free = request.free(frame)
        self.unknown = [name for name in self.free if not role(name)]
        self.codes = cache(lambda name: pd.factorize(frame[name])[0] + 1)
        self.groups = cache(self._groups)
        self.varies_within = cache(self._varies_within)
        self.named_items = cache(self._named_items)
        self.options = cache(self._options)
        self.vocabulary = cache(lambda *columns: Vocabulary(frame[[*columns]]))
        self.lists = cache(lambda name: split(frame[name].head(HEAD_ROWS)).dropna())
        self.numbers = cache(lambda name: as_number(frame[name].head(SAMPLE_ROWS)))
        self.is_typed = cache(lambda c: cells.is_serial(frame[c]) or cells.is_free_text(frame[c]))

    def _groups(self, *columns: Hashable) -> int:
        key = self.codes(columns[0])
        for name in columns[1:]:
            key = pd.factorize(key)[0] * (self.n + 1) + self.codes(name)
        return len(pd.unique(key))

    def _varies_within(self, name: Hashable, *groups: Hashable) -> bool:
        given = self.frame[name].notna()
        rows = self if given.all() else Table(self.frame.loc[given, [*{name, *groups}]], Request())
        return rows.groups(*groups, name) > rows.groups(*groups)

    def repeat(self, *columns: Hashable) -> bool:
        """Many rows share their values with another row."""
        return self.groups(*columns) <= 0.75 * self.n

    def identify(self, *columns: Hashable) -> bool:
        """Nearly every row has its own combination, as with an item and an annotator."""
        possible = np.prod([self.groups(name) for name in columns], dtype=float)
        return possible >= MOSTLY * self.n and self.groups(*columns) >= MOSTLY * self.n

    def is_grid(self, item: Names, who: Hashable) -> bool:
        """Items have several rows, and each annotator has one of them."""
        return self.repeat(*item) and (who is None or self.identify(*item, who))

    def table_of_numbers(self, columns: Names) -> pd.DataFrame:
        return pd.DataFrame({name: self.numbers(name) for name in columns})

    def is_several(self, name: Hashable) -> bool:
        """Whether many of its cells are lists."""
        text = "".join(map(str, self.frame[name].head(HEAD_ROWS)))
        return (
            any(mark in text for mark in "\n|;, ") and (self.lists(name).map(len) > 1).mean() >= 0.3
        )

    def asked(self, columns: Names) -> list[Hashable]:
        """The columns whose headers hold the words of the question, if one was given."""
        asked = {*names.words(self.request.question or "")}
        return [name for name in columns if asked <= {*names.words(name)}]

    def distinct(self, columns: Names) -> list[Hashable]:
        """One of `worker_id` and `worker_name` is enough, if they group the rows alike."""
        return list({self.codes(name).tobytes(): name for name in columns[::-1]}.values())[::-1]

    def is_frequency(self, name: Hashable) -> bool:
        is_named = re.fullmatch(names.FREQUENCY, header_key(name))
        return bool(is_named) and cells.is_numeric(self.frame[name], whole=True)

    def is_named_by_content(self, ids: Names, content: Hashable, who: Hashable) -> bool:
        """Ids may number the rows rather than the items, or start afresh in each file."""
        are_several = FILE in self.frame and self.groups(FILE) > 1 and self.identify(content, who)
        is_mixed = are_several and self.groups(*ids, content) > MIXED * self.groups(*ids)
        return (is_mixed or self.groups(*ids) == self.n) and self.repeat(content)

    def _named_items(self, who: Hashable) -> list[Names]:
        """The columns that are headed as the item, or else as an id, or else as its content."""
        if self.request.item:
            return [self.request.item]
        free = [name for name in self.free if name != who]
        tiers = [with_role(free, kind) for kind in ("item", "id", "content")]
        found = [tier for tier in [*tiers, names.listed(self.request.text)] if tier]
        best, second = [*found, [], []][:2]
        if who in (*self.annotators, FILE) and second and role(best[0]) == "id":
            best = second if self.is_named_by_content(best[:1], second[0], who) else best
        return [[name] for name in self.distinct(best)]

    def _options(self, *item: Hashable) -> list[Hashable]:
        """Two or more columns of ticks, less any that only describe the item."""
        ticked = [c for c in self.unknown[:MOST_CLASS_COLUMNS] if cells.is_ticks(self.frame[c])]
        ticked = [name for name in ticked if name not in item and not has_word(name, "gold")]
        if len(ticked) > 2 and not self.is_one_each(ticked):
            varying = [name for name in ticked if self.varies_within(name, *item)]
            ticked = next(filter(self.is_one_each, (varying, ticked[:-1], ticked[1:])), ticked)
        return ticked if sum(self.groups(name) > 1 for name in ticked) > 1 else []

    def is_one_each(self, ticked: Names) -> bool:
        return (cells.ticks(self.frame[ticked].head(SAMPLE_ROWS)).sum(axis=1) == 1).mean() >= 0.95

    @cached_property
    def annotators(self) -> list[Hashable]:
        """The column that the user gave, or those that are headed as the annotator."""
        named = names.listed(self.request.annotator) or names.annotator_columns(self.free)
        return self.distinct([name for name in named if name not in self.request.columns])

    @cached_property
    def row_names(self) -> list[Hashable]:
        """Where a row is an item: the column headed so, or one at the edge that names the rows."""
        free = [name for name in self.free if name not in self.request.columns]
        if named := [*self.request.item] or with_role(free, "item", "id")[:1]:
            return named
        if self.request.rows_are_named or not free:
            return []
        edges = [c for c in (self.free[0], self.free[-1]) if c in free and self._is_id(c)]
        unnamed = [name for name in free if re.fullmatch(r"unnamed\d+|index|key", header_key(name))]
        found = [*edges, *unnamed, *with_role(free, "content"), *names.listed(self.request.text)]
        return [name for name in found if cells.names_rows(self.frame[name])][:1]

    def _is_id(self, name: Hashable) -> bool:
        column = self.frame[name]
        if role(name) or names.in_series(name, self.free) or self.is_frequency(name):
            return False
        if not cells.names_rows(column):
            return False
        if self.n <= FEW_ROWS and not self.numbers(name).is_monotonic_increasing:  # may be answers
            kinds = self.frame[self.free].map(lambda c: names.stem(c) or c, na_action="ignore")
            if kinds[name].dropna().isin(kinds.drop(columns=name).stack()).any():
                return False
        is_counter = self.n > 5 and cells.counts_up(column)
        return is_counter or name in self.vocabulary(*self.free).foreign


class Vocabulary:
    """Which columns share their labels, as annotators do."""

    def __init__(self, frame: pd.DataFrame) -> None:
        key_of = cache(lambda cell: "" if names.is_gap_like(cell) else names.loose_key(cell))
        most = min(SAMPLE_ROWS, 100 + SAMPLE_CELLS // max(frame.shape[1], 1))
        self.counts: dict[Hashable, Counter] = {name: Counter() for name in frame}
        for counts, column in zip(self.counts.values(), frame.to_numpy(object).T, strict=True):
            column = column[pd.notna(column)] if pd.isna(column[:most]).any() else column
            for cell, n in Counter(column[:most].tolist()).items():
                if key := key_of(cell):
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

    @cached_property
    def groups(self) -> list[list[Hashable]]:
        """Two or more of the other columns, linked by the labels that they share."""
        shared = [name for name in self.counts if name not in self.foreign]
        return [group for group in self._linked(shared) if len(group) > 1]

    @cached_property
    def apart(self) -> list[list[Hashable]]:
        """All the columns that have labels, in groups that share none."""
        return self._linked([*self.counts])

    def is_mixed(self, name: Hashable) -> bool:
        """Whether it departs from its commonest label more than once."""
        return self.counts[name].total() - max(self.counts[name].values()) > 1

    def _linked(self, columns: Names) -> list[list[Hashable]]:
        """The largest group first."""
        linked = DisjointSet(columns := [name for name in columns if self.counts[name]])
        first_user: dict[str, Hashable] = {}
        for name in columns:
            for key in self.counts[name]:
                linked.merge(name, first_user.setdefault(key, name))
        groups = defaultdict(list)
        for name in columns:
            groups[linked[name]].append(name)
        return sorted(groups.values(), key=len, reverse=True)
