"""The user's own command, changed for each next step, as a POSIX shell takes it.

Each step writes to a folder of its own and takes along all the gold, so that no work is lost.
"""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from malr_crowd.readers.names import fingerprint

STEP = re.compile(r"(?:checked|plan|next)(?:_(\d+))?")  # the name of a step's folder


@dataclass(frozen=True)
class Command:
    """`words` are the arguments after `malr`. Among them are the other fields' values."""

    words: Sequence[str] = ("fit", "ANSWERS", "--out", "DIR")
    files: Sequence[Path] = (Path("ANSWERS"),)
    out: Path = Path("DIR")
    gold: Sequence[Path] = ()
    dropped: Sequence[str] = ()
    worklists: Sequence[str] = ("spot_check.csv", "relabel.csv")  # in `out`, for an expert to fill

    @property
    def new_answers(self) -> str:
        """A name for the next round's file that no earlier round's has."""
        taken = {path.name for path in self.files}
        return next(name for n in count(2) if (name := f"answers_{n}.csv") not in taken)

    def with_gold(self) -> str:
        return self._step("checked", self.words)

    def with_budget(self, budget: int) -> str:
        return self._step("plan", self.words, budget=[budget])

    def with_new_answers(self) -> str:
        last = max(at for at in range(len(self.words)) if self._is_last_file(at))
        words = [*self.words[: last + 1], self.new_answers, *self.words[last + 1 :]]
        return self._step("next", words)

    def _step(self, name: str, words: Sequence[str], **flags: list) -> str:
        out = self.out / name
        if earlier := STEP.fullmatch(self.out.name):
            out = self.out.with_name(f"{name}_{int(earlier[1] or 1) + 1}")
        gold = dict.fromkeys([*self.gold, *(self.out / file for file in self.worklists)])
        # The page may be passed on, and someone who withdrew must not be named on it.
        drop = [fingerprint(who) for who in self.dropped]
        return _with_flags(words, **flags, drop=drop, gold=list(gold), out=[out])

    def _is_last_file(self, at: int) -> bool:
        is_option = self.words[at - 1] in ("--gold", "--features")  # which may name the same file
        return Path(self.words[at]) == self.files[-1] and not is_option


def _with_flags(words: Sequence[str], **flags: list) -> str:
    """The command with these flags in place of any that it had, and without --force."""
    end = words.index("--") if "--" in words else len(words)  # after --, a flag is a file's name
    names = {f"--{name}"[:n] for name in flags for n in range(3, 9)}  # argparse takes --dro too
    kept = [
        word
        for before, word in zip(["", *words], words[:end], strict=False)
        if before not in names and word.split("=")[0] not in {*names, "--forc", "--force"}
    ]
    for name, values in flags.items():
        for value in map(str, values):
            kept += [f"--{name}={value}"] if value.startswith("-") else [f"--{name}", value]
    return shlex.join(["malr", *kept, *words[end:]])
