"""Leave-one-out kernel ridge in closed form, on all the rows and without any one fold.

With G = (K + 1 + ridge / weights)^-1, leaving row i out predicts t_i - (G t)_i / G_ii. A unit is
left out whole, by the same formula on its block of G. Without the rows of a fold, G is its Schur
complement, so one inverse serves every fold.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from fmscreen._base import threads
from fmscreen._base.arrays import Flags, Floats, Indices
from fmscreen._base.errors import InputError

RIDGES = (0.01, 1.0)


def leave_one_out(
    kernel: Floats, codes: Indices, weights: Floats, units: Indices | None = None
) -> tuple[float, float]:
    """The accuracy and the squared hinge loss, at the one of RIDGES with the least loss."""
    found, fault = [], None
    for ridge in RIDGES:
        try:
            (guesses,) = left_out_guesses(kernel, codes, weights, units, ridge)
        except InputError as error:
            fault = error
            continue
        figures = _hinge_losses(guesses, codes), guesses.argmax(axis=1) == codes
        found.append([float(np.average(one, weights=weights)) for one in figures])
    if fault and not found:
        raise fault
    loss, accuracy = min(found)
    return accuracy, loss


def pairwise_losses(
    kernel: Floats,
    codes: Indices,
    weights: Floats,
    units: Indices | None,
    ridge: float,
    folds: Sequence[Flags] = (),
) -> Floats:
    """(1 + folds, rows): each row's squared hinge loss, as a mean over the other classes.

    An SVM separates classes pair by pair. Ridge on all of them at once would mask those that lie
    between others, and so favour kernels that are too sharp.
    """
    losses, classes = np.zeros((1 + len(folds), len(codes))), np.unique(codes)
    for first, second in itertools.combinations(classes, 2):
        threads.checkpoint()
        rows = np.flatnonzero((codes == first) | (codes == second))
        own = kernel if len(classes) == 2 else kernel[np.ix_(rows, rows)]
        sides, some = (codes[rows] == second) * 1, None if units is None else units[rows]
        guesses = left_out_guesses(own, sides, weights[rows], some, ridge, [f[rows] for f in folds])
        losses[:, rows] += _hinge_losses(guesses, sides)
    return losses / (len(classes) - 1)


def _hinge_losses(guesses: Floats, codes: Indices) -> Floats:
    return np.square(np.maximum(0, 1 - guesses * _targets(codes))).mean(axis=-1)


def left_out_guesses(
    kernel: Floats,
    codes: Indices,
    weights: Floats,
    units: Indices | None,
    ridge: float,
    folds: Sequence[Flags] = (),
) -> Floats:
    """(1 + folds, rows, classes): from all other rows, then from those outside each fold.

    A fold holds its units whole. The guesses for its own rows are their targets.
    """
    from scipy.linalg import lapack

    system = kernel / (kernel.diagonal().mean() or 1.0) + 1.0
    system.flat[:: len(system) + 1] += ridge * weights.mean() / weights
    factor, failed = lapack.dpotrf(system.T, lower=True, overwrite_a=True)
    if failed:
        raise InputError("The map's kernel is not positive semi-definite, so it is no kernel.")
    half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse, targets = half + half.T, _targets(codes)
    inverse.flat[:: len(inverse) + 1] /= 2
    duals, blocks = inverse @ targets, _by_size(units)
    guesses = np.tile(targets, (1 + len(folds), 1, 1))
    for own, fold in zip(guesses, [np.zeros(len(codes), bool), *folds], strict=True):
        removed, reduced = inverse[fold], duals
        if len(removed):
            root = lapack.dtrtri(lapack.dpotrf(removed[:, fold], lower=True)[0], lower=True)[0]
            removed = root @ removed
            reduced = duals - removed.T @ (root @ duals[fold])
        diagonal = inverse.diagonal() - np.einsum("ij,ij->j", removed, removed)
        own -= reduced / np.where(fold, np.inf, diagonal)[:, None]
        for rows in (block[~fold[block[:, 0]]] for block in blocks):
            part = removed.T[rows]
            system = inverse[rows[:, :, None], rows[:, None]] - part @ part.transpose(0, 2, 1)
            own[rows] = targets[rows] - np.linalg.solve(system, reduced[rows])
    return guesses


def _targets(codes: Indices) -> Floats:
    return 2 * np.eye(codes.max() + 1)[codes] - 1


def _by_size(units: Indices | None) -> list[Indices]:
    """For each size of unit above one, the (units, size) array of their rows."""
    if units is None:
        return []
    order = np.argsort(units, kind="stable")
    sizes = np.bincount(units)[units[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes) if size > 1]
