"""Forward–backward and Viterbi on all sentences at once."""

import numpy as np

from malr_utils.softmax import top_class


class Chain:
    """Sentences of given lengths, where a tag sequence y scores Σ unary[t, yₜ] + Σ move[yₜ₋₁, yₜ].

    `unary` is tokens × K. `move` is (K + 1) × K: its last row is for a sentence's first tag,
    and -inf forbids a move.
    """

    def __init__(self, lengths: np.ndarray) -> None:
        self.sentence = np.repeat(np.arange(len(lengths)), lengths)
        self.position = np.arange(lengths.sum()) - (np.cumsum(lengths) - lengths)[self.sentence]
        self.n_sentences = len(lengths)
        # Tokens go by position, longest sentence first. One step of a recursion is then one
        # slice, and the sentences that reach it are the first rows of the slice before.
        self._order = np.lexsort((-lengths[self.sentence], self.position))
        self._undo = np.argsort(self._order)
        sizes = np.bincount(self.position, minlength=1)
        starts = np.cumsum(sizes) - sizes
        self._first = slice(0, sizes[0])
        self._steps = [
            (slice(before, before + n), slice(now, now + n))
            for before, now, n in zip(starts, starts[1:], sizes[1:], strict=False)
        ]

    def forward_backward(
        self, unary: np.ndarray, move: np.ndarray, weight: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each token's tag probabilities, the expected count of each move, and each log Z.

        The first two are multiplied by their sentence's `weight`.
        """
        unary = np.ascontiguousarray(unary[self._order].T)  # K × tokens: sums over K are fast
        peak = unary.max(axis=0)
        # The floor leaves a way through when overwhelming evidence asks for a forbidden move.
        local, step = np.exp(np.maximum(unary - peak, -250)), np.exp(move)
        alpha, scale = np.empty_like(local), np.empty_like(peak)
        for before, now in [(None, self._first), *self._steps]:
            arriving = step[-1:].T if before is None else step[:-1].T @ alpha[:, before]
            alpha[:, now] = arriving * local[:, now]
            scale[now] = alpha[:, now].sum(axis=0)
            alpha[:, now] /= scale[now]

        sentence = self.sentence[self._order]
        beta, moves = np.ones_like(local), np.zeros_like(step)
        if weight is not None:
            beta *= weight[sentence]
        for before, now in reversed(self._steps):
            ahead = local[:, now] * beta[:, now] / scale[now]
            beta[:, before] = step[:-1] @ ahead
            moves[:-1] += alpha[:, before] @ ahead.T
        proba = alpha * beta
        moves *= step
        moves[-1] = proba[:, self._first].sum(axis=1)
        log_z = np.bincount(sentence, np.log(scale) + peak, self.n_sentences)
        return proba.T[self._undo], moves, log_z

    def viterbi(self, unary: np.ndarray, move: np.ndarray) -> np.ndarray:
        """Each token's tag in its sentence's best sequence. A tie goes to the first tag."""
        best = unary[self._order]
        best[self._first] += move[-1]
        for before, now in self._steps:
            best[now] += (best[before, :, None] + move[:-1]).max(axis=1)
        tags = top_class(best)  # right for last tokens; the others are traced back
        for before, now in reversed(self._steps):
            tags[before] = top_class(best[before] + move[:-1].T[tags[now]])
        return tags[self._undo]
