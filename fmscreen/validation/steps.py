"""The steps of a confirmation: counted for progress, and kept in a resume file."""

import contextlib
import threading
from collections.abc import Callable

from fmscreen._base.errors import InputError
from fmscreen._base.plain import from_plain, to_plain
from fmscreen._base.resume_file import ResumeFile, digest
from fmscreen.run.resume import code_digest
from fmscreen.search.scoring import CheckedScorer
from fmscreen.validation.sample import Sample


class Steps:
    def __init__(self, progress: Callable[[int, int], object] | None = None) -> None:
        self._progress, self._lock = progress, threading.Lock()
        self._done = self._total = 0
        self._file: ResumeFile | None = None
        self._shared = ""

    def keep_in(self, file: ResumeFile, sample: Sample, scorer: CheckedScorer) -> None:
        """Unless outside code judges the predictions: it may depend on anything."""
        if sample.problem.score is None or scorer.built_in:
            problems = (one for one in (sample.problem, sample.held) if one)
            parts = (part for p in problems for part in (p.codes, p.weights, p.units, p.seed, p.cv))
            judge = sample.problem.score and scorer.name
            self._file = file
            self._shared = digest(code_digest(), judge, *parts)

    def expect(self, count: int) -> None:
        """About so many. The count waits short of the end until `finish`."""
        self._total = count
        self._report(0)

    def finish(self) -> None:
        if self._progress:
            self._progress(self._total, self._total)

    def take[T](
        self,
        kind: type[T],
        compute: Callable[[], T],
        identity: Callable[[], tuple[object, ...] | None],
    ) -> T:
        """One step's value. `identity` gives all that it depends on besides the labels."""
        key = None
        if self._file:
            with contextlib.suppress(InputError):  # the step itself says what is wrong
                parts = identity()
                key = parts and digest(self._shared, *parts)
        try:
            if self._file and key in self._file.stored:
                return from_plain(kind, self._file.stored[str(key)]["step"])
            value = compute()
            if self._file and key:
                self._file.add(key, {"step": to_plain(value)})
            return value
        finally:
            self._report(1)

    def _report(self, done: int) -> None:
        with self._lock:
            self._done += done
            if self._progress:
                self._progress(min(self._done, self._total - 1), self._total)
