"""From X to the recommended map, against screening alone and against training every map.

python benchmarks/deciding.py FILE times the command line's default answer against its bare ranking.
"""

import subprocess
import sys
from functools import partial

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from timing import best_seconds, make_data, report
from training import lightning_kernel

import fmscreen
from fmscreen.validation.tuning import C_VALUES

CATALOGUE = fmscreen.Host().default_catalogue()
# The peer builds these families. It is timed on some, and scaled up to the whole catalogue.
BUILT = [s for s in CATALOGUE if s.startswith(("zz:", "iqp:", "efficient:reps"))]


def tune_with_lightning(specs: list[str], X: np.ndarray, y: np.ndarray) -> None:
    """The same grid of C and folds. It trains no classical model, and nests nothing."""
    for spec in specs:
        search = GridSearchCV(SVC(kernel="precomputed"), {"C": C_VALUES}, refit=False)
        search.fit(lightning_kernel(spec, X), y)


def run(quick: bool) -> None:
    sizes = [(60, 3, 16)] if quick else [(200, 8, 1), (2000, 8, 4), (2000, 6, 4)]
    for n_rows, width, step in sizes:
        (X, y), some = make_data(n_rows, width, seed=5), BUILT[::step]
        alone, decided, light, peer = best_seconds(
            partial(fmscreen.screen, None, X, y, n_jobs=1),
            partial(fmscreen.screen, None, X, y, confirm=10, n_jobs=1),
            partial(fmscreen.screen, None, X, y, confirm=10, max_weight=1, n_jobs=1),
            partial(tune_with_lightning, some, X, y),
        )
        job, whole = f"n={width}, N={n_rows}", peer * len(CATALOGUE) / len(some)
        note = f"{decided / alone:.2f} times screening alone"
        report(f"confirm=10, {job} / Lightning and GridSearchCV", decided, whole, note)
        report("the same, with max_weight=1", light, whole)


if __name__ == "__main__":
    command = [sys.executable, "-m", "fmscreen", "rank", *sys.argv[1:]]
    jobs = (
        partial(subprocess.run, command + flags, capture_output=True, check=True)
        for flags in ([], ["--confirm", "0"])
    )
    answer, bare = best_seconds(*jobs, budget=5)
    report("the default answer", answer, note=f"{answer / bare:.2f} times the bare ranking")
