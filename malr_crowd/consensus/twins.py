"""Annotators who are near copies of each other, such as one model run twice."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from malr_utils.answers import Answers

MIN_DISPUTED = 20
MIN_AGREEMENT = 0.97


def find_twins(answers: Answers) -> list[np.ndarray]:
    """Groups of annotators who agree even on the items where most others contradict them."""
    share = answers.votes()[answers.item, answers.label] / answers.per_item[answers.item]
    disputed = np.zeros(len(answers), dtype=bool)
    disputed[answers.item[share < 0.5]] = True
    N, R, K = len(answers), len(answers.annotators), len(answers.classes)
    weight = 1.0 * disputed[answers.item]
    met = sparse.csr_array((weight, (answers.annotator, answers.item)), (R, N))
    said = sparse.csr_array(
        (weight, (answers.annotator, answers.item * K + answers.label)), (R, N * K)
    )
    shared = (met @ met.T).tocoo()
    agreed = (said @ said.T)[shared.row, shared.col]
    close = (shared.data >= MIN_DISPUTED) & (agreed >= MIN_AGREEMENT * shared.data)
    links = sparse.coo_array((close[close], (shared.row[close], shared.col[close])), (R, R))
    group = connected_components(links, directed=False)[1]
    return [np.flatnonzero(group == g) for g in np.flatnonzero(np.bincount(group) > 1)]
