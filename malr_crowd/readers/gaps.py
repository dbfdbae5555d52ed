"""Labels that mean "not answered". What programs write is a gap; what might be, we ask about."""

import re

import numpy as np
import pandas as pd

from malr_crowd.readers import cells, labels
from malr_crowd.readers.names import GAP_MARKS, MAYBE_GAPS, exact_key, loose_key, number_key
from malr_crowd.readers.request import Offer, Request, Unclear
from malr_crowd.readers.tally import Entries
from malr_utils.messages import listing

ERROR = r"#(REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!|FORMULA!)|Err:\d+"
CODE = r"-1|-?(9+[6-9]?|77+|88+)"  # as surveys write "no answer"
FAR = 10  # times a scale's length: so far off, any number is suspect


def leave_out(entries: Entries, request: Request) -> None:
    """Blanks, the marks that the user gave, and those that programs write."""
    keys = {name: number_key(name) for name in entries.label.categories}
    wanted = {*map(number_key, request.missing)}
    if unused := wanted - {*keys.values(), ""}:
        raise ValueError(f"--missing {listing(sorted(unused))} matches no label.")
    others = sorted({*keys.values()} - GAP_MARKS - wanted)
    are_codes = (
        len(others) > 1 and np.mean([bool(re.fullmatch("[A-Z]{2,3}", k)) for k in others]) > 0.5
    )
    if are_codes and "NA" in {*keys.values()} - wanted and request.classes is None:
        offers: list[Offer] = [("it is a class", {"classes": sorted([*others, "NA"])})]
        offers.append(('it means "not answered"', {"missing": ["NA"]}))
        raise Unclear(f"'NA' may be a gap, or a code like {listing(others, 3)}.", offers)
    wanted |= GAP_MARKS - {*map(exact_key, request.classes or ())}
    entries.leave_out(entries.label.isna(), "blank")
    for name in (name for name, key in keys.items() if key in wanted):
        entries.leave_out(entries.label == name, f"not answered ({keys[name]})")


def ask_about_others(entries: Entries, request: Request, is_grid: bool) -> None:
    """A grid with no gap at all may write them as words; a long table has no row for one."""
    if request.classes is not None:
        return
    counts = entries.given.value_counts()[lambda counts: counts > 0]
    found = counts.index.tolist()
    has_gaps = any(
        n and why.startswith(("blank", "not answered")) for why, n in entries.left_out.items()
    )
    suspects = [name for name in found if re.fullmatch(ERROR, str(name))]
    cause = "is a spreadsheet's error, or a formula that was never calculated"
    if not suspects:
        suspects, cause = _off_scale(found), "lies off the scale"
        n_cells = len(entries.item.categories) * len(entries.who.categories)
        if not is_grid and counts.sum() < n_cells:  # its gaps have no rows, so -1 is an answer
            suspects = [name for name in suspects if number_key(name) != "-1"]
    if not suspects and is_grid and not has_gaps and not labels.is_known_scale(found):
        suspects = [name for name in found if loose_key(name) in MAYBE_GAPS]
        suspects += [c for c in found if number_key(c) == "-1" and counts[c] > counts.sum() / 2]
        cause = "may stand for a gap, since no cell is blank"
    if suspects:
        marks, classes = [*map(str, suspects)], labels.sorted_names(found)
        raise Unclear(
            f"{listing(marks)} fills {counts[suspects].sum():,} cells, and {cause}.",
            [
                ('it means "not answered"', {"missing": marks}),
                ("it is a class", {"classes": classes}),
            ],
        )


def _off_scale(found: list) -> list:
    """-1 belongs on a scale such as -1, 0, 1 or -2 to 2, hardly below 0, 1, 2 or among words."""
    numbers = cells.as_number(pd.Series(found, dtype=object))
    is_code = pd.Series([bool(re.fullmatch(CODE, number_key(name))) for name in found])
    scale = numbers[~is_code].dropna().sort_values()
    if len(scale) > 2 and scale.iloc[-1] - scale.iloc[-2] > FAR * (
        len(scale) + scale.iloc[-2] - scale.iloc[0]
    ):
        is_code[scale.index[-1]], scale = True, scale.iloc[:-1]
    if scale.empty:  # codes among words
        is_off = is_code & (numbers != 9) & (not is_code.all())
    else:
        is_mirrored = (numbers == -scale.max()) & (scale % 1 == 0).all()
        is_below = (numbers < 0) & (scale.min() >= 0) & ~is_mirrored
        is_far = (numbers - numbers.clip(scale.min(), scale.max())).abs() >= max(
            3, scale.max() - scale.min()
        )
        is_off = is_code & (is_below | is_far)
    return [name for name, off in zip(found, is_off, strict=True) if off]
