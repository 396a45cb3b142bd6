"""`design`: a search on the training rows, and then a ranking of its maps on the held-out ones."""

import contextlib
import functools
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fmscreen._base import threads
from fmscreen._base.errors import InputError
from fmscreen._base.public import public
from fmscreen._base.resume_file import ResumeFile
from fmscreen._base.specs import require
from fmscreen.api.screener import Screener
from fmscreen.circuits.maps import GateListMap
from fmscreen.circuits.saved import SavedCircuit
from fmscreen.data.convert import TableLike
from fmscreen.designing.contract import Designer, checked_designer
from fmscreen.designing.material import Material
from fmscreen.designing.search import Design, search
from fmscreen.designing.workshop import Workshop
from fmscreen.options import BUDGET, FINALISTS, HOLDOUT, LEAST_BUDGET, Limits
from fmscreen.results.context import Preprocessing
from fmscreen.results.origin import DesignRun
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Result
from fmscreen.run.candidates import candidates_of
from fmscreen.run.cluster import connect
from fmscreen.run.evaluation import failure
from fmscreen.validation.conclusions import concluded
from fmscreen.validation.unseen import decide_designed, held_baselines, on_unseen_rows

# They are for screening, or for a device, which `screen` can then put a designed map on.
SCREENING_ONLY = ("threshold", "fast", "shots", "delta", "device", "certify", "kernel", "C")


@public()
def design(
    X: TableLike,
    y: ArrayLike,
    qubits: int = Limits.qubits,
    maps: object = None,
    *,
    depth: int | None = None,
    two_qubit_gates: int | None = None,
    coupling: Any = None,
    designer: str | Designer = "staged",
    budget: int = BUDGET,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> Ranking:
    """Search for maps within the limits, and rank the front of accuracy against cost.

    It starts from `maps`, or from the catalogue. A `holdout` of a quarter of the rows, or the
    `test` rows, stay out of the search and judge its maps. `options` are those of `screen`.
    """
    held = options.get("holdout", HOLDOUT)
    require(
        bool(held) or options.get("test") is not None,
        "holdout",
        held,
        "above 0, since only rows that the search never saw can judge its maps",
    )
    limits = Limits(qubits=qubits, depth=depth, two_qubit_gates=two_qubit_gates, coupling=coupling)
    if options.get("test") is None:
        options["holdout"] = held
    return Studio(X, y, Commission(maps, limits, designer, budget, progress), options).ranking()


class Commission(NamedTuple):
    maps: object
    limits: Limits
    designer: str | Designer
    budget: int
    progress: Callable[[int, int], object] | None = None


class Studio(Screener):
    """A screener whose candidates are made from its own training rows."""

    def __init__(
        self, X: TableLike, y: ArrayLike, plan: Commission, options: Mapping[str, Any]
    ) -> None:
        if name := next((name for name in SCREENING_ONLY if name in options), None):
            raise InputError(f"`{name}` is an option of `screen`, and a design has no use for it.")
        whole = isinstance(plan.budget, int | np.integer) and plan.budget >= LEAST_BUDGET
        require(whole, "budget", plan.budget, f"a whole number, {LEAST_BUDGET} or more")
        wanted = "a function of the budget spent, and the whole"
        require(plan.progress is None or callable(plan.progress), "progress", plan.progress, wanted)
        options = {"preprocess": True, "confirm": FINALISTS, **options}
        require(bool(options["confirm"]), "confirm", options["confirm"], "1 or more maps")
        if options["preprocess"] or options.get("prepare"):
            options["qubits"] = plan.limits.qubits
        super().__init__(X, y, copy=False, **options)
        self._plan = plan
        self._designer = checked_designer(self._host.named("designer", plan.designer))

    def ranking(self) -> Ranking:
        held, scorer = self._data.held, self._setup.scorer
        assert held is not None
        front, run, notes = self._search()
        candidates = [one.candidate for one in front]
        results = [_with_gates(result) for result in self._screened(candidates, None)]
        results = [on_unseen_rows(one, held.tasks, scorer) for one in map(_if_tested, results)]
        ranking = self._ranking(candidates, sorted(results, key=lambda result: result.order))
        ranking = replace(
            ranking,
            design=run,
            baselines=held_baselines(ranking.baselines),
            notes=ranking.notes + notes,
            cautions=ranking.cautions + notes,
        )
        values = {one.candidate.name: one.C for one in front}
        decide = functools.partial(decide_designed, values=values, picked=candidates[0].name)
        ranking = concluded(self._decided(ranking, decide))
        for candidate in candidates:
            candidate.require_map().seen_labels = run.labels
        return ranking

    def refit(self, name: str) -> tuple[Result, list[Preprocessing]]:
        """The best map, under this name and with no claim, for a model that uses every row."""
        (best, *_), run, _ = self._search()
        if run.stopped:
            raise KeyboardInterrupt
        fmap, prepare = best.candidate.require_map(), best.candidate.prepare
        fmap.name, fmap.seen_labels = name, run.labels
        X = self._data.features.for_map(fmap, prepare=prepare)
        cost = fmap.circuit_cost(X)
        result = Result(name, "unproven", n_features=X.shape[1], prepare=prepare, feature_map=fmap)
        result = replace(
            result, cost=cost, n_qubits=cost.qubits if cost else None, details={"C": best.C}
        )
        served = self._preprocessing([result]) if self.settings.preprocess else []
        return _with_gates(result), served

    def _search(self) -> tuple[list[Design], DesignRun, list[str]]:
        settings, (maps, limits, _, budget, progress) = self.settings, self._plan
        scorer, seed = self._setup.scorer, settings.random_state
        balanced = scorer.balanced or not scorer.is_accuracy
        material = Material(self._data, settings.preparation, balanced, seed)
        starts, size = candidates_of(maps, self._host), settings.confirm or 1
        if one := next((one for one in starts if self._data.were_seen_by(one.feature_map)), None):
            raise InputError(
                f"The map {one.name!r} was trained on these labels, so no hold-out could judge "
                "what starts from it. Start from it as it was before."
            )
        with contextlib.ExitStack() as stack:
            cluster, file = stack.enter_context(connect(settings.scheduler)), None
            if settings.resume is not None:
                file = stack.enter_context(contextlib.closing(ResumeFile(settings.resume)))
            jobs = threads.count_jobs(settings.n_jobs)
            workshop = Workshop(material, limits, int(budget), jobs, cluster, file, progress)
            found = search(workshop, self._designer, starts, maps is not None, seed, size)
        if progress:
            progress(workshop.budget, workshop.budget)
        losses = {one.candidate.name: one.loss for one in found.front}
        counts = workshop.budget, workshop.spent, workshop.count
        labels = self._data.labels_digests
        run = DesignRun(self._designer.name, limits, *counts, losses, labels, found.stopped)
        return found.front, run, found.notes


def _with_gates(result: Result) -> Result:
    fmap, width = result.feature_map, result.n_features
    if not (isinstance(fmap, GateListMap) and width):
        return result
    return replace(result, circuit=SavedCircuit.of(fmap.native, width))


def _if_tested(result: Result) -> Result:
    """Its figures from the training rows would flatter it, so without a hold-out it has none."""
    if result.holdout or result.error:
        return result
    return failure(result.name, result.feature_map, InputError(result.notes[-1]))
