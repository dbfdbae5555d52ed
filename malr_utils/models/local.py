"""The paper's first piece of future work: reliability that depends on the item."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.base import BaseEstimator
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from malr_utils.answers import Answers
from malr_utils.models.checks import Classes, Features, Seed, check_size
from malr_utils.models.malr import MALR, agrees_with_classifier
from malr_utils.softmax import Matrix

STANDARD_ERRORS = 3  # by which the evidence for slopes must exceed chance before it counts
SAMPLE = 500  # of an annotator's items: enough to tell how alike they are
ROUNDING = 1e-9
NEARLY_SURE = 1 - 1e-12  # a π of exactly 0 or 1 has no log-odds


class LocalMALR(MALR):
    """MA-LR with π a logistic function of the item's features, after Yan et al. (2010).

    Annotator r's π on item x is σ(bᵣ + vᵣᵀx). The slopes vᵣ, on standardised features, have a
    Gaussian prior of deviation `slope_sd`. By default it is learnt, and is 0 unless the answers
    show slopes; with 0 this is `MALR`. The other parameters are `MALR`'s, but `pi_update` is
    "paper" or "em". After `fit`, `pi_` is each annotator's mean π, `slope_sd_` the prior's
    deviation, and `reliability(X)` each annotator's π on any items. Where the classifier is wrong,
    every annotator seems unreliable: notebook 12 shows that limit.
    """

    def __init__(
        self,
        prior_sd: float = 2.0,
        pi_update: str = "paper",
        *,
        slope_sd: float | None = None,
        estimator: BaseEstimator | None = None,
        classes: Classes = None,
        reference_class: Hashable = None,
        ties: str = "split",
        rows: str = "answer",
        max_iter: int = 200,
        tol: float = 1e-6,
        random_state: Seed = None,
    ) -> None:
        super().__init__(
            prior_sd, pi_update, estimator=estimator, classes=classes,
            reference_class=reference_class, ties=ties, rows=rows, max_iter=max_iter, tol=tol,
            random_state=random_state,
        )  # fmt: skip
        self.slope_sd = slope_sd

    def reliability(self, X: Features) -> np.ndarray:
        """Items × annotators: π. It is NaN for an annotator who gave no answers."""
        return expit(self._checked(X) @ self.pi_coef_.T + self.pi_intercept_)

    def _learn(self, X: Matrix, answers: Answers, weights: np.ndarray | None) -> None:
        if self.pi_update == "authors":
            raise ValueError("LocalMALR's pi_update must be 'paper' or 'em', not 'authors'.")
        check_size("annotators × features", len(answers.annotators), X.shape[1])
        scale = StandardScaler(with_mean=False).fit(X).scale_
        scaled = X @ sparse.diags_array(1 / scale)
        by_annotator = pd.Series(answers.item).groupby(answers.annotator).indices
        self._regions = {
            r: Region(own, scaled[answers.item[own]]) for r, own in by_annotator.items()
        }
        super()._learn(X, answers, weights)
        self.pi_coef_ = np.zeros((len(answers.annotators), X.shape[1]))
        self.pi_intercept_ = np.full(len(answers.annotators), np.nan)
        for r, region in self._regions.items():
            self.pi_coef_[r] = region.slopes / scale
            self.pi_intercept_[r] = region.level - region.slopes @ region.centre
        del self._regions  # they hold copies of the features

    def _update_annotators(self, answers: Answers, log_proba: np.ndarray) -> None:
        """Where MA-LR takes each annotator's mean of `reliable`, fit a logistic regression."""
        is_em = self.pi_update == "em"
        reliable = self.gamma_ if is_em else 1.0 * agrees_with_classifier(answers, log_proba)
        regions = list(self._regions.values())
        self.slope_sd_ = learn_sd(regions, reliable) if self.slope_sd is None else self.slope_sd
        self._pi = np.empty(answers.n_answers)
        for region in regions:
            self._pi[region.own] = region.fit(reliable[region.own], self.slope_sd_)
        self.pi_ = answers.mean_by_annotator(self._pi)

    def _pi_by_answer(self, answers: Answers) -> np.ndarray:
        return self._pi


class Region:
    """One annotator's π as a function of the item. `own` is the positions of their answers."""

    def __init__(self, own: np.ndarray, rows: Matrix) -> None:
        self.own, self.rows, self.centre = own, rows, np.ravel(rows.mean(axis=0))
        self.slopes = np.zeros(rows.shape[1])
        # Centring is done inside the products, so that sparse rows stay sparse.
        along = rows @ self.centre
        self.spread = row_norms(rows, squared=True).sum() - len(own) * self.centre @ self.centre
        step = 1 + len(own) // SAMPLE
        products = safe_sparse_dot(rows[::step], rows[::step].T, dense_output=True)
        products += self.centre @ self.centre - along[::step] - along[::step, None]
        self.likeness = step**2 * ((products**2).sum() - (products.diagonal() ** 2).sum())

    def fit(self, reliable: np.ndarray, slope_sd: float) -> np.ndarray:
        """Fit the level and the slopes; return π for each of the annotator's answers."""
        mean = reliable.mean()
        self.level = logit(np.clip(mean, 1 - NEARLY_SURE, NEARLY_SURE))
        if slope_sd == 0:
            self.slopes = np.zeros_like(self.slopes)
            return np.full(len(reliable), mean)  # equation 16

        def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
            scores = self.scores(theta[0], slope_sd * theta[1:])  # theta[1:] has a unit prior
            errors = expit(scores) - reliable
            value = (np.logaddexp(0, scores) - reliable * scores).sum() + theta[1:] @ theta[1:] / 2
            return value, np.r_[errors.sum(), slope_sd * self.pull(errors) + theta[1:]]

        start = np.r_[self.level, self.slopes / slope_sd]
        theta = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-13}).x
        self.level, self.slopes = theta[0], slope_sd * theta[1:]
        return expit(self.scores(self.level, self.slopes))

    def scores(self, level: float, slopes: np.ndarray) -> np.ndarray:
        return level + self.rows @ slopes - self.centre @ slopes

    def pull(self, errors: np.ndarray) -> np.ndarray:
        """The sum over the answers of error × centred features."""
        return errors @ self.rows - errors.sum() * self.centre


def learn_sd(regions: list[Region], reliable: np.ndarray) -> float:
    """The slopes' deviation, by moments: do an annotator's errors go together on similar items?

    With e the errors of one π, |Σ eᵢ xᵢ|² exceeds its mean over shuffles of e by about
    sd² × information, give or take √(2 × information), where information is var(e)² Σ (xᵢᵀxⱼ)².
    """
    evidence = information = 0.0
    for region in regions:
        errors = reliable[region.own] - reliable[region.own].mean()
        if_shuffled = errors @ errors * region.spread / max(len(errors) - 1, 1)
        evidence += (region.pull(errors) ** 2).sum() - if_shuffled
        information += errors.var() ** 2 * region.likeness
    excess = evidence - STANDARD_ERRORS * np.sqrt(2 * information)
    return float(np.sqrt(excess / information)) if min(excess, information) > ROUNDING else 0.0
