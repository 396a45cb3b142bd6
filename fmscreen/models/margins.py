"""From the decisions of pairs of classes to one class."""

import itertools

import numpy as np


def class_margins(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """(rows, classes): each class's worst decision against another. The highest is the answer.

    `decisions` has a row for each pair of classes, and is above zero for the later one.
    """
    margins = np.full((n_classes, decisions.shape[1]), np.inf)
    for pair, own in zip(itertools.combinations(range(n_classes), 2), decisions, strict=True):
        margins[[*pair]] = np.minimum(margins[[*pair]], [-own, own])
    return margins.T
