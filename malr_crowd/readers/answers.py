"""Read a table of answers, and account for whatever was left out or merged on the way."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from malr_crowd.readers import files, layouts, names, tally, verify
from malr_crowd.readers.cleaning import as_answers
from malr_crowd.readers.names import exact_key, listed, unify
from malr_crowd.readers.request import IfPresent, Options, Request, Unclear
from malr_crowd.readers.sources import as_tables
from malr_crowd.readers.suggestions import tried
from malr_utils.answers import Answers
from malr_utils.messages import listing

LISTS = ("item", "columns", "ignore", "drop", "missing")  # keywords that take one value or several


def read_answers(
    source: Any,
    *,
    item: Hashable | list = None,
    annotator: Hashable = None,
    label: Hashable = None,
    text: Hashable = None,
    missing: object = None,
    classes: Iterable | None = None,
    ignore: Iterable = (),
    wide: bool = False,
    exact_names: bool = False,
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    layout: str | None = None,
    question: str | None = None,
    frequency: Hashable = None,
    drop: Iterable = (),
    columns: Hashable | list = None,
    records: str | None = None,
    repeats: str | None = None,
) -> Answers:
    """The answers in a file, a list of files, a DataFrame, or an items × annotators matrix.

    The keywords are the flags of docs/files.md. If the source could be read in several ways, the
    ValueError gives the keywords for the likeliest. The result's `left_out` tallies what does not
    count, its `notes` say what was merged, and its `item_data` describes the items.
    """
    options = dict(locals())
    del options["source"]
    if isinstance(source, Answers):
        return source.once_each()
    options |= {name: listed(options[name]) for name in LISTS}
    options["classes"] = None if classes is None else list(classes)
    try:
        return _read(source, options, {})
    except Unclear as doubt:
        offers = tried(doubt, partial(_read, source, options))
        hint = "" if offers else " Name its columns with --item, --annotator and --label."
        raise Unclear(doubt.problem + hint, offers) from None


def _read(source: Any, options: dict, added: Options) -> Answers:
    """`added` are a suggestion's keywords, which join the user's as more flags would."""
    more: dict = {k: [*options[k], *listed(v)] if k in LISTS else v for k, v in added.items()}
    more = {k: [*dict.fromkeys(v)] if isinstance(v, list) else v for k, v in more.items()}
    request = _checked(Request(**options | more))
    frames, request = as_tables(source, request)
    dtypes = {dtype for frame in frames.values() for dtype in frame.dtypes}
    scales = sorted((list(d.categories) for d in dtypes if getattr(d, "ordered", False)), key=str)
    long = files.as_long(frames, request)
    verify.check_items(long, request)
    answers, gold = as_answers(long, request, scales)
    request.notes.extend(verify.own_spellings(answers) + verify.summaries(answers))
    _check_ignored(request, () if answers.anonymous else answers.annotators)
    about = _by_item(long.about, answers.items, request.text)
    if len(gold):
        about = pd.DataFrame(index=answers.items) if about is None else about
        about["gold"] = gold.groupby(level=0).first()[gold.groupby(level=0).nunique() == 1]
        request.notes.append("To use the gold labels in `malr fit`, give this file as --gold too.")
    if answers.per_item.max() == 1 and len(answers.annotators) > 1:
        request.notes.append("No item has two answers.")
    answers = replace(answers, notes=tuple(dict.fromkeys(request.notes)), item_data=about)
    if long.rows is None or not long.rows.is_unique:
        return answers
    return replace(answers.align(long.rows), aligned=not isinstance(source, pd.DataFrame))


def _checked(request: Request) -> Request:
    """With `wide` as a layout, and no flags that contradict each other."""
    layout = request.layout or ("wide" if request.wide else None)
    if request.repeats not in (None, *tally.RULES):
        raise ValueError(f"repeats must be one of {listing(tally.RULES)}, not {request.repeats!r}.")
    if layout is None:
        return request
    if layout not in layouts.LAYOUTS:
        raise ValueError(f"layout must be one of {listing(layouts.LAYOUTS)}, not {layout!r}.")
    if request.wide and layout != "wide":
        raise ValueError(f"--wide does not go with --layout {layout}.")
    if misfits := layouts.misfits(request, layout):
        flag = "--wide" if request.wide else f"--layout {layout}"
        raise ValueError(f"{flag} does not go with --{misfits[0]}.")
    return replace(request, layout=layout)


def _check_ignored(request: Request, annotators: Iterable) -> None:
    required = [name for name in request.ignore if not isinstance(name, IfPresent)]
    for name in (name for name in required if not names.matching_columns(request.headers, name)):
        problem = f"--ignore {listing([name])} names no column."
        if names.matching_columns(annotators, name):
            raise ValueError(f"{problem} To leave out an annotator, use --drop (drop= in Python).")
        raise ValueError(problem)


def _by_item(about: pd.DataFrame, items: pd.Index, text: Hashable) -> pd.DataFrame | None:
    """The columns with one value for nearly every item. The commonest value stands for it."""
    if not about.shape[1]:
        return None
    rows = unify(about.index, exact_key, "item", [])
    item = np.append(items.get_indexer(rows.categories), -1)[rows.codes]
    text = None if text is None else names.find_column(about, text, "input")
    kept = {}
    for name, column in about.items():
        if name != text and pd.api.types.infer_dtype(column).startswith("mixed"):
            continue  # its values cannot be compared
        codes, values = pd.factorize(column, sort=True)
        pairs = pd.DataFrame({"item": item, "value": codes})[(codes >= 0) & (item >= 0)]
        counts = pairs.groupby(["item", "value"]).size().sort_values(ascending=False, kind="stable")
        best = counts.index.to_frame(index=False).drop_duplicates("item")
        if name == text or 0 < len(counts) <= 1.1 * len(best):
            short = name if names.bare(name) in about else names.bare(name)
            kept[short] = pd.Series(values[best["value"]], best["item"].to_numpy())
            if name == text or text is None and names.header_key(short) == "text":
                kept["text"] = kept[short]
    return pd.DataFrame(kept).reindex(range(len(items))).set_axis(items) if kept else None
