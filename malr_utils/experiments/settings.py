"""Every setting of the replication, named once. `docs/replication.md` gives their sources."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import BaseEstimator

from malr_utils import MALR, MajorityVoteLR, Raykar
from malr_utils.features.recipe import Recipe
from malr_utils.models.base import EMClassifier
from malr_utils.models.dawid_skene import DawidSkene
from malr_utils.models.raykar import OneNumberRaykar

PRINTED, AUTHORS, EXACT_EM = "MA-LR", "MA-LR (authors' code)", "MA-LR (exact EM)"
GOLD, COMMONEST = "Gold labels", "Commonest class"
TURK_METHODS = ("MVsoft", "MVhard", "Raykar", "Raykar (w/prior)", PRINTED, AUTHORS)
SIMULATION_METHODS = ("MVsoft", "MVhard", "Raykar", PRINTED, AUTHORS)
# MA-LR departs from Raykar's model twice: in what is hidden, and in one number for an annotator.
ONE_NUMBER, DAWID_SKENE = "Raykar (one number)", "Dawid-Skene"
CONTROLS = (ONE_NUMBER, DAWID_SKENE)
METHODS = (*TURK_METHODS, EXACT_EM, *CONTROLS)


@dataclass(frozen=True)
class Settings:
    """What the paper leaves unsaid. The defaults are those of the first author's code."""

    prior_sd: float | None = 2.0  # None: chosen on the training items, without gold
    rounds: int = 10
    ties: str = "first"
    rows: str = "answer"
    last_class_is_reference: bool = True
    standardise: bool = False
    estimator: BaseEstimator | None = None  # in place of the paper's logistic regression


TURK = Settings()
# Shuffled folds have no "last class in the file", so the simulations leave all weights free.
SIMULATION = replace(TURK, last_class_is_reference=False, standardise=True)
# For any other real crowd. Nothing here depends on the features' units, or on the classes' order.
FAIR = replace(SIMULATION, prior_sd=None, ties="split")

# Where `recipes.search` ends: a text recipe close to ten rows of the authors' features.
RECOVERED = Recipe(
    stop_list="Ranks NL",
    keep=("no", "not", "make"),
    also_stop=("will",),
    tokens="letters and digits",
    svd_sees="all",
)
HEADLINE_FEATURES = ("lsa_recovered", "marsyas")  # the nearest that we have to the authors'

CLASS_ORDER = {  # by first appearance in the training file
    "sentiment": ("pos", "neg"),
    "music": (
        *("pop", "hiphop", "metal", "reggae", "country"),
        *("blues", "disco", "rock", "jazz", "classical"),
    ),
}

SEED = 2013
REPEATS, FOLDS = 30, 10
CROWD_REPEATS, CROWD_FOLDS = 3, 5  # for a real crowd with no test set
P_LABEL = (0.1, 0.2, 0.3, 0.5, 0.7, 1.0)
P_FLIP = (0.1, 0.3, 0.5, 0.6, 0.7)
NOISE_SD = (0.2, 0.5, 1.0, 2.0, 3.0)
NOISE_MODEL_PRIOR_SD = 1.0

FLIPS, NOISE = "label flips", "model noise"
PAPER_NOISE = {FLIPS: P_FLIP, NOISE: NOISE_SD}
_FIGURE_3, _FIGURE_4 = ("Annealing", "Ionosphere", "Parkinsons"), ("Iris", "Segmentation", "Wine")
PANELS = [(name, FLIPS) for name in _FIGURE_3] + [(name, NOISE) for name in _FIGURE_4]
OMITTED_PANELS = [(name, FLIPS) for name in _FIGURE_4] + [(name, NOISE) for name in _FIGURE_3]


def one_of(choices: Collection[str], name: object, what: str) -> str:
    if not isinstance(name, str) or name not in choices:
        raise ValueError(f"Unknown {what} {name!r:.60}: choose from {str(list(choices))[1:-1]}.")
    return name


def make_model(method: str, classes: Sequence[Hashable], settings: Settings) -> EMClassifier:
    """The unfitted model behind a method's name."""
    one_of((*METHODS, GOLD), method, "method")
    common: dict[str, Any] = {
        "prior_sd": settings.prior_sd,
        "classes": classes,
        "reference_class": classes[-1] if settings.last_class_is_reference else None,
        "rows": settings.rows,
    }
    if settings.estimator is not None:
        common |= {"estimator": settings.estimator, "random_state": SEED}
    voting = {"MVsoft": "soft", "MVhard": "hard", GOLD: "soft"}
    if method in voting:
        return MajorityVoteLR(voting=voting[method], ties=settings.ties, **common)
    common |= {"max_iter": settings.rounds, "tol": 0}
    latent_truth = {
        "Raykar": (Raykar, 0),
        "Raykar (w/prior)": (Raykar, 1),
        ONE_NUMBER: (OneNumberRaykar, 0),  # like MA-LR, it has no prior on an annotator
        DAWID_SKENE: (DawidSkene, 2),
    }
    if method in latent_truth:
        model, smoothing = latent_truth[method]
        return model(smoothing=smoothing, **common)
    pi_update = {PRINTED: "paper", AUTHORS: "authors", EXACT_EM: "em"}
    return MALR(pi_update=pi_update[method], ties=settings.ties, **common)
