"""Section 6 of the paper, on its proxy and on real circuits. It draws both figures.

python benchmarks/paper.py [--seeds N] [--figures FOLDER]
"""

import argparse
import itertools
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler, minmax_scale
from sklearn.svm import SVC

import fmscreen

FIGURES = Path(__file__).parent.parent / "docs" / "figures"
SETS = ("Linear_Separable", "Multi_Cluster", "Circles")
PRIORS = {60: 0.05, 20: 0.15, 12: 0.25}  # t, and the p that gives it at delta = 0.05
SAMPLERS = {
    "Deterministic": "exhaustive",
    **{f"t = {t}": f"conservative:p={p},delta=0.05" for t, p in PRIORS.items()},
    "Pilot": "pilot",
    "Adaptive": "adaptive",
}
SVMS = ("Linear SVM", "RBF SVM")
CIRCUITS = ("angle:rotation=Y", "z", "zz", "zz:scale=0.1", "iqp", "efficient")
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#444444", "#aaaaaa")

Runs = dict[tuple[str, str], list[float]]  # by (row, column) of a table; a value for each run


def make_set(name: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """100 standardised rows of the stratified 70% of 1,000."""
    if name == "Circles":
        X, y = datasets.make_circles(1000, noise=0.1, factor=0.5, random_state=seed)
    else:
        shape = {"n_clusters_per_class": 3}
        if name == "Linear_Separable":
            shape = {"n_clusters_per_class": 1, "flip_y": 0, "class_sep": 2}
        X, y = datasets.make_classification(
            1000, 4, n_informative=4, n_redundant=0, random_state=seed, **shape
        )
    X, _, y, _ = train_test_split(X, y, train_size=0.7, stratify=y, random_state=seed)
    X = StandardScaler().fit_transform(X)
    X, _, y, _ = train_test_split(X, y, train_size=100, stratify=y, random_state=seed)
    return X, y


def estimate(spec: str, X: Any, y: Any, seed: int, row: str, scores: Runs, axes: Runs) -> None:
    for column, sampler in SAMPLERS.items():
        result = fmscreen.min_accuracy(spec, X, y, sampler, random_state=seed, n_jobs=1)
        scores[row, column].append(result.r_min)
        axes[row, column].append(result.axes_evaluated)


def on_proxy(n_seeds: int, qubits: int) -> tuple[Runs, Runs]:
    """Training accuracies, and axes evaluated. The SVMs have scikit-learn's defaults."""
    scores: Runs = defaultdict(list)
    axes: Runs = defaultdict(list)
    for name, seed in itertools.product(SETS, range(n_seeds)):
        X, y = make_set(name, seed)
        spec = f"proxy:qubits={qubits},seed={seed}"
        estimate(spec, X, y, seed, name, scores, axes)
        kernel = fmscreen.feature_map(spec).kernel(X) * 4**qubits  # of the embedded rows
        distances = kernel.diagonal()[:, None] + kernel.diagonal() - 2 * kernel
        rbf = np.exp(-distances / kernel.diagonal().mean())  # gamma="scale", as the mean is near 0
        for column, gram in zip(SVMS, (kernel, rbf), strict=True):
            scores[name, column].append(SVC(kernel="precomputed").fit(gram, y).score(gram, y))
        for column, kind in zip(SVMS, ("linear", "rbf"), strict=True):
            scores[name, f"{column} on x"].append(SVC(kernel=kind).fit(X, y).score(X, y))
    return scores, axes


def on_circuits(n_seeds: int, qubits: int) -> Runs:
    """The same rows in [0, pi], with the features repeated over the qubits."""
    scores: Runs = defaultdict(list)
    for circuit, name, seed in itertools.product(CIRCUITS, SETS, range(n_seeds)):
        X, y = make_set(name, seed)
        X, spec = (
            np.pi * minmax_scale(X),
            f"{circuit}{',' if ':' in circuit else ':'}qubits={qubits}",
        )
        estimate(spec, X, y, seed, f"`{circuit}`", scores, defaultdict(list))
    return scores


def print_table(title: str, runs: Runs, form: str = "{:.3f}") -> None:
    rows, columns = (list(dict.fromkeys(part)) for part in zip(*runs, strict=True))
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in rows:
        print(f"| {row} | {' | '.join(form.format(np.mean(runs[row, c])) for c in columns)} |")


def print_claims(scores: Runs, axes: Runs) -> None:
    def pooled(runs: Runs, column: str) -> np.ndarray:
        return np.concatenate([runs[name, column] for name in SETS])

    exact = pooled(scores, "Deterministic")
    print(f"\nOver {len(exact)} runs on the proxy:")
    for column in list(SAMPLERS)[1:]:
        short, used = exact - pooled(scores, column), pooled(axes, column)
        print(
            f"{column}: short by {short.mean():.3f} (from {short.min():.2f} to {short.max():.2f}), "
            f"within 0.05 in {np.sum(short <= 0.05 + 1e-9)}; {used.min()} to {used.max()} axes."
        )
    for column in (*SVMS, *(f"{svm} on x" for svm in SVMS)):
        svm = pooled(scores, column)
        print(
            f"{column}: below R_min in {np.sum(svm < exact - 1e-9)}; "
            f"Pearson correlation with R_min {np.corrcoef(exact, svm)[0, 1]:.2f}."
        )


def draw(runs: Runs, methods: list[str], label: str, path: Path, log: bool = False) -> None:
    """One panel for each prior, with means and standard deviations over the seeds."""
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 6.5), layout="constrained")
    width, places = 0.8 / len(methods), np.arange(len(SETS))
    for panel, (t, p) in zip(figure.subplots(3, sharex=True), PRIORS.items(), strict=True):
        for place, method in enumerate(methods):
            column = f"t = {t}" if method == "Conservative" else method
            values = np.array([runs[name, column] for name in SETS])
            centres, means = places + (place + 0.5) * width - 0.4, values.mean(axis=1)
            spread = None if log else values.std(axis=1)
            bars = panel.bar(
                centres, means, width, yerr=spread, color=COLOURS[place], label=method, log=log
            )
            panel.bar_label(bars, fmt="{:,.0f}" if log else "{:.2f}", fontsize=7, padding=1)
        panel.set(title=f"p = {p} (t = {t})", ylabel=label, ylim=(1, 1e6) if log else (0.5, 1.1))
        panel.set_xticks(places, SETS)
        panel.spines[["top", "right"]].set_visible(False)
    handles = figure.axes[0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=6, fontsize=8, frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(path, metadata={"Date": None})


def reproduce(n_seeds: int, qubits: int = 8, figures: Path | None = None) -> None:
    scores, axes = on_proxy(n_seeds, qubits)
    print_table("Training accuracy", scores)
    print_table("Axes evaluated", axes, "{:,.0f}")
    print_claims(scores, axes)
    print_table("Real circuits", on_circuits(n_seeds, qubits))
    if figures:
        methods = ["Deterministic", "Conservative", "Pilot", "Adaptive"]
        draw(scores, [*methods, *SVMS], "Training accuracy", figures / "paper-accuracy.svg")
        draw(axes, methods, "Axes evaluated", figures / "paper-axes.svg", log=True)


def run(quick: bool) -> None:
    """A short version without figures, for the benchmark runner."""
    reproduce(*((1, 4) if quick else (3, 8)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--figures", type=Path, default=FIGURES)
    given = parser.parse_args()
    reproduce(given.seeds, figures=given.figures)
