"""The article's figures, drawn at the size at which they are printed."""

from matplotlib.figure import Figure
from matplotlib.text import Text

from malr_crowd.studies.win_plots import forest_figure, map_figure
from malr_utils.experiments import robustness
from malr_utils.experiments.settings import FLIPS, GOLD, NOISE
from malr_utils.plots.audio import plot_agreement
from malr_utils.plots.claims import specification_figure
from malr_utils.plots.paper import simulation_figure, workers_figure
from malr_utils.plots.teaching import plate_diagrams
from malr_utils.results import load
from tools.article.words import NAMES

WIDTH = 6.5  # inches, of the text
TITLES = {
    "$K × K$ table": "$C_r$",
    "Spearman correlation with Marsyas": "Rank correlation",
    "Shift in the lead (points)": "Shift (points)",
    "Figure 1: the true label is latent": "Raykar's model",
    "Figure 2: reliability is latent (MA-LR)": "MA-LR",
    "mean of mean": "Mean of the running mean",
    "mean of sd": "Mean of the running deviation",
    "sd of mean": "Deviation of the running mean",
    "sd of sd": "Deviation of the running deviation",
}


def figures() -> dict[str, Figure]:
    def panels(simulator: str) -> Figure:
        tables = load("simulation"), load("simulation_repeats"), simulator, levels
        return simulation_figure(*tables, width=WIDTH)

    levels = load("simulation_references")
    levels = levels[(levels["method"] == GOLD) | (levels["simulator"] == FLIPS)]  # or far below
    omitted = simulation_figure(load("supplement"), metric="test_acc", width=WIDTH)
    readings, agreement = load("robustness"), load("audio_agreement")
    agreement["feature"] = agreement["feature"].str.replace("_", " ").str.replace("mfcc", "MFCC ")
    ringed = [robustness.name(features) for features in robustness.AS_IN_TABLE_3.values()]
    curve = specification_figure(robustness.leads(readings), robustness.shifts(readings), ringed)
    with_heights = {
        "models": (plate_diagrams(), 2.3),
        "audio": (plot_agreement(agreement), 2.9),
        "flips": (panels(FLIPS), 6.9),
        "noise": (panels(NOISE), 6.9),
        "workers": (workers_figure(load("workers")), 2.6),
        "forest": (forest_figure(load("crowds_folds")), 3.3),
        "map": (map_figure(load("crowds_map")), 4.8),
        "readings": (curve, 7.2),
        "omitted": (omitted, 3.9),
    }
    return {name: _for_print(*pair) for name, pair in with_heights.items()}


def _for_print(figure: Figure, height: float) -> Figure:
    """The caption takes the title's place, and the names are the article's."""
    figure.set_size_inches(WIDTH, height)
    figure.suptitle("").set_in_layout(False)
    for text in figure.findobj(Text):
        text.set_fontsize(min(text.get_fontsize(), 11) - 1)
        text.set_text((NAMES | TITLES).get(text.get_text(), text.get_text()))
    return figure
