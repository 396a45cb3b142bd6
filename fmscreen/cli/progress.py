"""How far a run has come."""

from time import monotonic

from fmscreen.cli.terminal import is_live, note, status
from fmscreen.results.records import Result

NOTE_SECONDS = 60
SETTLING_SECONDS = 1  # results that come this soon may be resumed ones, and so set no pace
# A stage's bar, and its line.
SCREENING = "Screening [{bar:30}] {n}/{total}", "Screened {n} of {total} maps"
CONFIRMING = "Confirming [{bar:30}] {n}/{total}", "Confirming: {n} of {total} steps"
DESIGNING = "Designing [{bar:30}] {n}/{total}", "Designing: {n} of a budget of {total}"


class Bar:
    """The `progress` argument of `screen`. Off a terminal, a long run gets a line now and then."""

    def __init__(self, total: int, stage: tuple[str, str] = SCREENING) -> None:
        self._bar, self._line = stage
        self._started = self._noted = monotonic()
        self._paced_from: tuple[float, int] | None = None  # a time, and the count then
        if total:
            self.show(0, total)

    def __call__(self, _: Result | None, done: int, total: int) -> None:
        self.show(done, total)

    def show(self, done: int, total: int) -> None:
        if done == total:
            return status("Finishing...")
        now = monotonic()
        if done and not self._paced_from and now - self._started > SETTLING_SECONDS:
            self._paced_from = now, done
        if is_live():
            status(self._text(self._bar, now, done, total))
        elif now - self._noted > NOTE_SECONDS:
            self._noted = now
            note(self._text(self._line, now, done, total) + ".")

    def _text(self, layout: str, now: float, done: int, total: int) -> str:
        from tqdm import tqdm

        since, first = self._paced_from or (now, done)
        layout += ", about {remaining} left" * (now - since > SETTLING_SECONDS)
        return tqdm.format_meter(
            done, total, now - since, ascii="-#", bar_format=layout, initial=first
        )
