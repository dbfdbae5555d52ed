"""Any comparison with its 95% intervals, as wide as one column of a manuscript."""

import pandas as pd
from matplotlib.figure import Figure

from malr_utils.plots.style import method_style, new_figure, styled
from malr_utils.results import metric_label, varying_names

ROW_HEIGHT, TITLE_HEIGHT, AXIS_HEIGHT = 0.17, 0.3, 0.55  # inches


@styled
def interval_figure(intervals: pd.DataFrame, width: float = 3.3) -> Figure:
    """An `interval_table` of one metric, with a panel for each condition. `width` is in inches.

    A table with a baseline is drawn as the leads over it.
    """
    if "ci_low" not in intervals or intervals["metric"].nunique() != 1:
        raise ValueError("This draws the result of interval_table(table, metric), for one metric.")
    table, label = intervals.reset_index(drop=True), metric_label(intervals["metric"].iloc[0])
    methods, columns = table["method"].unique().tolist(), ["mean", "ci_low", "ci_high"]
    if has_leads := "baseline" in table:
        label = f"{label.replace('%', 'points')},\nlead over {_as_text(table['baseline'][0])}"
        table, columns = table.dropna(subset="difference"), ["difference", "low", "high"]
    titles = [_title(names) for _, names in varying_names(table).iterrows()]
    panels = table.assign(title=titles).groupby("title", sort=False)
    heights = [ROW_HEIGHT * (len(rows) + 0.5) for _, rows in panels]
    size = width, sum(heights) + TITLE_HEIGHT * len(panels) + AXIS_HEIGHT
    figure, axes = new_figure(
        len(panels), 1, size, sharex=True, squeeze=False, height_ratios=heights
    )
    for (title, rows), ax in zip(panels, axes.flat, strict=True):
        for y, (method, mean, low, high) in enumerate(rows[["method", *columns]].to_numpy()):
            style = method_style(method, methods.index(method)) | {"linestyle": ""}
            ax.hlines(y, low, high, color=style["color"])
            ax.plot([mean], [y], **style)
        if has_leads:
            ax.axvline(0, color="black", linewidth=0.8)
        ax.set_yticks(range(len(rows)), rows["method"].map(_as_text), size=8)
        ax.set_ylim(len(rows) - 0.25, -0.75)
        ax.set_title(_as_text(title), size=9)
        ax.grid(axis="x", linewidth=0.4, alpha=0.5)
    axes[-1, 0].set_xlabel(label)
    return figure


def _title(names: pd.Series) -> str:
    return "\n".join(
        name if heading == "Data set" else f"{heading}: {name}" for heading, name in names.items()
    )


def _as_text(name: object) -> str:
    return str(name).replace("$", r"\$")  # between two, matplotlib would set a formula
