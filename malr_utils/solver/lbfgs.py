"""The optimiser: L-BFGS, preconditioned by the Hessian. It knows nothing of the model."""

import warnings
from collections import deque
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from scipy.linalg.blas import daxpy, ddot
from sklearn.exceptions import ConvergenceWarning

MAX_STEPS = 5_000
MEMORY = 12  # how many steps L-BFGS remembers
FAR = 1e-4  # a step that promised more than this has changed the Hessian
ENOUGH_DESCENT, ROUNDING = 1e-4, 1e-13  # shares of the promised fall, and of the loss

Preconditioner = Callable[[np.ndarray], np.ndarray]
Move = tuple[np.ndarray, np.ndarray, float]  # the move, the gradient's change, and their product


class ConvexProblem(Protocol):
    """A loss and its derivatives, at the parameters `theta`."""

    theta: np.ndarray
    has_hessian: bool  # False if the preconditioner has only a part of it
    patience: int  # a new preconditioner costs about as much as so many steps

    def set_parameters(self, theta: np.ndarray) -> None: ...
    def loss(self) -> float: ...
    def gradient(self) -> np.ndarray: ...
    def preconditioner(self, is_first: bool) -> Preconditioner: ...


class LBFGS:
    """EM solves nearly the same problem in every round, so the preconditioner outlives a call."""

    precondition: Preconditioner | None = None

    def minimise(self, problem: ConvexProblem, tolerance: float) -> None:
        """Leave `problem` where a full step would lower its loss by less than `tolerance`."""
        loss, gradient = problem.loss(), problem.gradient()
        patience = problem.patience
        history: deque[Move] = deque(maxlen=MEMORY)
        slope = -np.inf
        for step in range(MAX_STEPS):
            # The first steps go most of the way, so the Hessian is renewed after them. Close to
            # the end, the old one will do.
            is_due = step % patience == patience // 2 and (step > patience or -slope > FAR)
            if self.precondition is None or is_due:
                self.precondition = problem.preconditioner(is_first=self.precondition is None)
                history.clear()
            direction = _direction(gradient, history, self.precondition, not problem.has_hessian)
            slope = ddot(gradient, direction)
            if -slope < 2 * tolerance:
                return
            start, previous = problem.theta, gradient
            loss = _line_search(problem, direction, loss, slope)
            gradient = problem.gradient()
            moved, change = problem.theta - start, gradient - previous
            if (curvature := ddot(moved, change)) <= 0:  # convex, so only rounding is left
                return
            history.append((moved, change, curvature))
        message = f"The weights did not converge in {MAX_STEPS} steps. Standardise the features."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)


def _direction(
    gradient: np.ndarray, history: Sequence[Move], precondition: Preconditioner, rescale: bool
) -> np.ndarray:
    """The two-loop recursion of L-BFGS (Nocedal and Wright, algorithm 7.4)."""
    direction, alphas = -gradient, []
    for moved, change, curvature in reversed(history):
        alphas.append(ddot(moved, direction) / curvature)
        direction = daxpy(change, direction, a=-alphas[-1])
    direction = precondition(direction)
    if history and rescale:  # a part of the Hessian has the wrong scale
        _, change, curvature = history[-1]
        direction *= curvature / ddot(change, precondition(change))
    for moved, change, curvature in history:
        direction = daxpy(moved, direction, a=alphas.pop() - ddot(change, direction) / curvature)
    return direction


def _line_search(problem: ConvexProblem, direction: np.ndarray, loss: float, slope: float) -> float:
    """Move along `direction`, shortening the step until the loss falls; return the loss."""
    start, length = problem.theta, 1.0
    while length > 1e-30:
        problem.set_parameters(start + length * direction)
        new_loss = problem.loss()
        if new_loss <= loss + ENOUGH_DESCENT * length * slope + ROUNDING * loss:
            return new_loss
        length *= 0.3
    raise ValueError("The features are too large to fit. Standardise them.")
