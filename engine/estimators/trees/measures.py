"""The pruning measures of Lu et al. (Sensors 19:5333, 2019, section 3.2).

`right` is boolean (trees, pruning samples). v is the share of the pool that is right on a
sample, and the margin m is 2v - 1. Each ordering measure gives a score per tree.
"""

import numpy as np


def _share_and_margin(right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count, trees = right.sum(0), len(right)
    return count / trees, (2 * count - trees) / trees


def msep(right: np.ndarray, diseased: np.ndarray, theta: float) -> np.ndarray:
    """Eq. 10. With no sample diseased it is MEP."""
    v, m = _share_and_margin(right)
    return (right * (m > theta) * np.exp(diseased * (1 - v)) * np.exp(-m)).mean(1)


def umep(right: np.ndarray) -> np.ndarray:
    """Eq. 9, over the samples that the tree gets right."""
    _, m = _share_and_margin(right)
    return (right * -np.log(np.where(m > 0, m, 1))).mean(1)


def mdep(right: np.ndarray, alpha: float) -> np.ndarray:
    """Eq. 6-8. One vote's worth is the floor under each logarithm."""
    v, m = _share_and_margin(right)
    floor = 1 / len(right)
    worth = -alpha * np.log(np.maximum(abs(m), floor)) - (1 - alpha) * np.log(np.maximum(v, floor))
    return (right * worth).sum(1)


def best_first(scores: np.ndarray) -> np.ndarray:
    """Ties, within rounding, go to the earlier tree."""
    return np.argsort(-scores.round(10), kind="stable")


def sdacc(right: np.ndarray, keep: int) -> np.ndarray:
    """Eq. 3-5: the trees in the order that greedy selection takes them."""
    chosen = [int(right.sum(1).argmax())]
    while len(chosen) < min(keep, len(right)):
        nt = right[chosen].mean(0)
        loss = np.where(nt > 0.5, 1 - nt, nt)  # e01 where the chosen are right, else e00
        scores = np.where(right, 1 - nt, -loss).sum(1)
        scores[chosen] = -np.inf
        chosen.append(int(best_first(scores)[0]))
    return np.array(chosen)
