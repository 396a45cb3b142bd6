"""How far guided search falls short of the exact R_min with 1% of the axes, beside uniform draws.

The data is scikit-learn's, standardised, reduced by PCA and mapped to [0, pi]. The search's
constants were tuned on the sets marked so, with some that are not bundled.
"""

import random
import time

import numpy as np
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from timing import report

import fmscreen
from fmscreen_plugins.catalogue.defaults import DEFAULTS

SETS = {
    "breast cancer (tuned on)": (datasets.load_breast_cancer, (0, 1)),
    "digits 3, 8 (tuned on)": (datasets.load_digits, (3, 8)),
    "wine 1, 2": (datasets.load_wine, (1, 2)),
    "digits 1, 7": (datasets.load_digits, (1, 7)),
    "digits 5, 9": (datasets.load_digits, (5, 9)),
}
MOST_ROWS = 300
MAPS = {8: 24, 9: 8, 10: 3}  # for each data set, by qubits


def prepared(name: str, n_qubits: int) -> tuple[np.ndarray, np.ndarray]:
    load, classes = SETS[name]
    X, y = load(return_X_y=True)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(y, classes)))[:MOST_ROWS]
    steps = StandardScaler(), PCA(n_qubits, svd_solver="full"), MinMaxScaler((0, np.pi))
    return make_pipeline(*steps).fit_transform(X[rows]), y[rows]


def run(quick: bool) -> None:
    specs, rng = [spec for spec in DEFAULTS if "amplitude" not in spec], random.Random(0)
    for n_qubits, n_maps in ({6: 1} if quick else MAPS).items():
        budget = 4**n_qubits // 100
        # In a single batch, `adaptive` is plain uniform sampling.
        samplers = f"guided:budget={budget}", f"adaptive:batch={budget},budget={budget}"
        everything = []
        for name in SETS:
            X, y = prepared(name, n_qubits)
            shortfalls = []
            for seed, spec in enumerate(rng.sample(specs, n_maps)):
                exact = fmscreen.min_accuracy(spec, X, y, "exhaustive").r_min
                start = time.perf_counter()
                guided = fmscreen.min_accuracy(spec, X, y, samplers[0], random_state=seed)
                seconds = time.perf_counter() - start
                uniform = fmscreen.min_accuracy(spec, X, y, samplers[1], random_state=seed)
                shortfalls.append((exact - guided.r_min, exact - uniform.r_min, seconds))
            everything += shortfalls
            _report(f"guided, n={n_qubits}, {name}", shortfalls)
        _report(f"guided, n={n_qubits}, all {len(everything)} cases", everything)


def _report(job: str, cases: list[tuple[float, float, float]]) -> None:
    guided, uniform, seconds = np.mean(cases, axis=0)
    report(job, seconds, note=f"mean shortfall {guided:.4f}; uniform {uniform:.4f}")
