"""Runs the heats and the SVMs of entrants: on threads, within memory, and resumably."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fmscreen._base import threads
from fmscreen._base.arrays import Flags, Floats, Indices
from fmscreen._base.faults import describe
from fmscreen.validation import qsvm, race
from fmscreen.validation.entrants import Entrant
from fmscreen.validation.machines import STEPS_PER_ROW, Machines
from fmscreen.validation.sample import KERNEL_BYTES, Sample
from fmscreen.validation.steps import Steps
from fmscreen.validation.tuning import Trial


class Contest:
    """An entrant that raises is noted in `failures`, and takes no further part."""

    def __init__(self, sample: Sample, steps: Steps, n_jobs: int | None = None) -> None:
        self.sample, self.steps, self._jobs = sample, steps, threads.count_jobs(n_jobs)
        self.failures: dict[Entrant, str] = {}

    def race(self, lanes: Sequence[race.Lane]) -> list[list[Entrant]]:
        return race.race(lanes, self.sample, self._heat)

    def trial(
        self,
        entrant: Entrant,
        outer: Sequence[int],
        values: Sequence[float] | None = None,
        kernel: Callable[[], Floats] | None = None,
    ) -> Trial:
        """Its SVM, tuned over these `values` of C, and nested in the `outer` folds."""
        inputs = entrant.inputs

        def identity() -> tuple[object, ...] | None:
            # Columns that each fold chooses again depend on more than the entrant's own.
            own = None if outer and inputs.chosen_by else entrant.identity
            return own and ("SVM", [*outer], values, *own, inputs.tested and inputs.held)

        def compute() -> Trial:
            return self._trial(entrant, (kernel or entrant.kernel)(), outer, values)

        return self.steps.take(Trial, compute, identity)

    def each[T](
        self, work: Callable[[Entrant], T], entrants: list[Entrant], n_rows: int | None = None
    ) -> dict[Entrant, T]:
        """The work's outcome for those that do not fail, on kernels of so many rows."""
        found, n_rows, row_bytes = {}, n_rows or len(self.sample.rows), 0

        def guarded(entrant: Entrant) -> None:
            try:
                found[entrant] = work(entrant)
            except Exception as error:
                self.failures[entrant] = describe(error)

        for entrant in (left := [one for one in entrants if one not in self.failures]):
            with contextlib.suppress(Exception):  # the work itself says what is wrong
                row_bytes = max(row_bytes, entrant.row_bytes())
        room = self.sample.memory * 3 // 4 // (n_rows * (KERNEL_BYTES * n_rows + row_bytes))
        threads.for_each(lambda: guarded, left, min(self._jobs, len(left), room), deaf=True)
        return {entrant: found[entrant] for entrant in left if entrant in found}

    def together[T](self, *jobs: Callable[[], T]) -> list[T]:
        """The outcomes of jobs that hold one kernel between them, in their order."""
        found: dict[Callable[[], T], T] = {}
        threads.for_each(
            lambda: lambda job: found.update({job: job()}), jobs, min(self._jobs, len(jobs)), True
        )
        return [found[job] for job in jobs]

    def _heat(self, entrants: list[Entrant], rows: Indices) -> dict[Entrant, Floats]:
        def losses(entrant: Entrant) -> Floats:
            return self.steps.take(
                np.ndarray,
                functools.partial(race.losses, entrant, self.sample, rows),
                lambda: entrant.identity and ("ridge", len(rows), *entrant.identity),
            )

        return self.each(losses, entrants, len(rows))

    def _trial(
        self, entrant: Entrant, kernel: Floats, outer: Sequence[int], values: Sequence[float] | None
    ) -> Trial:
        sample, problem, inputs = self.sample, self.sample.problem, entrant.inputs
        trial = qsvm.tune(kernel, problem, values, () if inputs.chosen_by else outer)
        for fold in outer if inputs.chosen_by else ():
            again = entrant.chosen_by(problem.folds != fold).kernel()
            own = qsvm.tune(again, problem, values, [fold])
            trial = replace(trial, nested=trial.nested + own.nested, inner=trial.inner | own.inner)
        if not inputs.tested:
            return trial
        right = self.tested(entrant, kernel, sample.weights_for(trial.tuning), trial.tuning.C)
        return replace(trial, held=right * 1.0)

    def tested(
        self,
        entrant: Entrant,
        kernel: Floats,
        weights: Floats,
        C: float,
        patience: int = STEPS_PER_ROW,
    ) -> Flags:
        """The held-out rows that its SVM gets right."""
        inputs = entrant.inputs
        machine = Machines(kernel, self.sample.problem.codes, weights[None], [C], patience)
        return self.sample.held_right(
            lambda rows: machine.predict(entrant.between(rows, inputs.X).T)[0, 0], inputs.held
        )
