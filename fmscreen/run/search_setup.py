"""What a search needs besides its map and rows: the options, and the objects that they name."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

from fmscreen._base.contracts import refuse_class
from fmscreen._base.errors import InputError
from fmscreen._base.faults import Named
from fmscreen.host.host import Host, host_for
from fmscreen.options import SearchOptions, Settings
from fmscreen.search.sampling import Sampler, checked_sampler
from fmscreen.search.scoring import CheckedScorer
from fmscreen.shots.book import JobBook
from fmscreen.shots.device import Device


@dataclass(frozen=True)
class SearchSetup:
    options: SearchOptions
    sampler: Named[Sampler]
    scorer: CheckedScorer
    device: Named[Device] | None = None
    device_id: int = 0  # of the user's own object, which only one thread may use at a time
    book: JobBook | None = None  # of the call that is now spending on the device
    blur: float = 0.0  # added to epsilon, to plan for shots that are still to be taken

    @classmethod
    def of(cls, settings: Settings, host: Host | None = None) -> SearchSetup:
        host = host or host_for(settings.plugins, settings.host)
        scorer = CheckedScorer.of(host.named("scorer", settings.scorer))
        scorer.require_searchable()
        if settings.terms > 1 and not scorer.additive:
            raise InputError(
                f"`terms` needs a scorer that adds up over rows, which {scorer.name!r} does not. "
                "Leave it out, or use a scorer that defines only `weights`."
            )
        sampler = checked_sampler(host.named("sampler", settings.sampler))
        if settings.device is None:
            return cls(settings, sampler, scorer)
        return cls(settings, sampler, scorer, _device(settings.device, host), id(settings.device))

    @property
    def measured(self) -> bool:
        """Whether values come from shots."""
        return self.options.shots is not None or self.device is not None

    @property
    def shots(self) -> int:
        """For each circuit."""
        return self.options.shots or (self.device.value.default_shots if self.device else 0)

    @property
    def paid(self) -> bool:
        """If so, only the calling thread may measure: it alone gets Ctrl-C, and cancels the job."""
        return self.device is not None and self.device.value.paid

    def simulated(self) -> SearchSetup:
        """The same search without shots."""
        options = replace(self.options.only(SearchOptions), shots=None)
        return replace(self, options=options, device=None, book=None)

    @contextlib.contextmanager
    def spending(self, resume: str | os.PathLike[str] | None) -> Iterator[SearchSetup]:
        """The same, with a book for one call's jobs if there is a device."""
        if self.device is None:
            yield self
        else:
            with JobBook(resume) as book:
                yield replace(self, book=book)

    def portable(self) -> SearchSetup:
        """For another process, which needs no host, callback or weights."""
        return replace(self, options=self.options.only(SearchOptions))


def _device(given: object, host: Host) -> Named[Device]:
    refuse_class(given, "device")
    device = given if isinstance(given, Device) else host.adapt(given)
    if not isinstance(device, Device):
        raise TypeError(
            f"A {type(given).__name__} is not a device. Pass a Qiskit SamplerV2 or backend, a "
            "PennyLane device, a Cirq sampler or an fmscreen.Device."
        )
    return Named(device, "device", device.name or type(device).__name__)
