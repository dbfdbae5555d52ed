"""The folds of a repeated cross-validation, each with its simulated answers."""

import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from malr_utils import simulate
from malr_utils.answers import Answers
from malr_utils.experiments import settings as s
from malr_utils.softmax import SoftmaxSolver

# From standardised features, true classes and randomness to items × annotators of class numbers.
Simulator = Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


def generator(*key: object, seed: int = 0) -> np.random.Generator:
    """Randomness that depends on `key` and `seed` alone, not on which worker runs what, or when."""
    return np.random.default_rng([s.SEED + seed, *(zlib.crc32(str(part).encode()) for part in key)])


@dataclass(frozen=True)
class Design:
    """The crowd and the grid. `noise` holds each annotator's p(flip) or σ; None is the paper's."""

    simulator: str | Simulator
    p_labels: Sequence[float]
    noise: Sequence[float] | None = None
    folds: int = s.FOLDS
    seed: int = 0

    def __post_init__(self) -> None:
        if not callable(self.simulator):
            s.one_of(s.PAPER_NOISE, self.simulator, "simulator")
        if not (len(self.p_labels) and all(0 < p <= 1 for p in self.p_labels)):
            raise ValueError(f"p_labels must list values above 0 and up to 1: {self.p_labels}.")
        if self.noise is not None:
            most = 1 if self.simulator == s.FLIPS else np.inf
            if callable(self.simulator):
                raise ValueError("noise is for the paper's simulators. Yours sets its own.")
            if np.ndim(self.noise) != 1 or not min((0 <= x <= most for x in self.noise), default=0):
                raise ValueError(f"noise must list a level from 0 to {most} for each annotator.")

    @property
    def name(self) -> str:
        own = getattr(self.simulator, "__name__", "your simulator")
        return self.simulator if isinstance(self.simulator, str) else own

    def crowd(self, X: np.ndarray, y: np.ndarray, K: int) -> Callable[..., np.ndarray]:
        """A function from randomness to everyone's answer to every training item."""
        if callable(own := self.simulator):
            return lambda rng: own(X.copy(), y.copy(), rng)
        noise = s.PAPER_NOISE[own] if self.noise is None else self.noise
        if self.simulator == s.FLIPS:
            return partial(simulate.label_flips, y, K, noise)
        weights = SoftmaxSolver(X, K, s.NOISE_MODEL_PRIOR_SD).fit(np.eye(K)[y]).weights
        return partial(simulate.model_noise, X, weights, noise)

    def runs(
        self, X: np.ndarray, y: np.ndarray, dataset: str, repeat: int, scale: bool
    ) -> Iterator[tuple]:
        """For each fold: X_train, y_train, X_test, y_test, and the answers by p(label)."""
        K = y.max() + 1
        seed = int(generator(dataset, repeat, seed=self.seed).integers(2**32))
        with warnings.catch_warnings():  # Annealing has a class of 8, so two folds test none of it
            warnings.filterwarnings("ignore", "The least populated class")
            folds = list(StratifiedKFold(self.folds, shuffle=True, random_state=seed).split(X, y))
        for fold, (train, test) in enumerate(folds):
            scaled = StandardScaler().fit(X[train]).transform(X)
            crowd, answers = self.crowd(scaled[train], y[train], K), {}
            for p_label in map(float, self.p_labels):
                rng = generator(dataset, self.name, repeat, fold, p_label, seed=self.seed)
                labels = np.asarray(crowd(rng), dtype=float)
                valid = np.isin(labels, range(K)) | np.isnan(labels)
                if labels.ndim != 2 or len(labels) != len(train) or not valid.all():
                    raise ValueError(f"{self.name} must give items × annotators of 0 to {K - 1}.")
                Y = simulate.hide(labels, p_label, rng)
                answers[p_label] = Answers.from_matrix(Y).with_classes(range(K))
            features = scaled if scale else X
            yield features[train], y[train], features[test], y[test], answers
