"""What a sampler promises and proposes. The host does the scoring and the counting."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from fmscreen._base.contracts import misspelling
from fmscreen._base.faults import Named
from fmscreen._base.public import public
from fmscreen.search.job import Job


@public()
class Sweep(NamedTuple):
    """Proposes every axis, or every axis up to a weight, for the pruned scan."""

    max_weight: int | None = None


@public()
class Masks(NamedTuple):
    """Proposes every Pauli axis whose X-mask is one of these, for the pruned scan."""

    masks: Iterable[int]


type Proposal = Iterable[int] | Sweep | Masks
# Yielding a list of axes sends back an array of their scores. A pruned scan sends back None.
type Proposals = Generator[Proposal, Any]


@public()
def tightest(*limits: int | None) -> int | None:
    """The least of some limits, where None is no limit."""
    return min((limit for limit in limits if limit is not None), default=None)


@public()
@dataclass(frozen=True)
class Plan:
    """What a sampler promises before it sees a score."""

    budget: int | None = None  # the most axes it will propose; the host stops it there
    steers: bool = True  # False if scores decide only when to stop, never which axes come next
    max_weight: int | None = None  # the heaviest axis it will propose
    uniform: tuple[int, float] | None = None  # (t, delta) if it opens with t axes from `draw`
    delegate: Sampler | None = None  # another sampler to run instead, for this job
    name: str = ""  # a spec for the delegate, for the record
    listed: int | None = None  # how much of the budget is lists, if scans take the rest


@public()
class Sampler:
    """Chooses which axes to score. It keeps no state between jobs, since threads share it."""

    def plan(self, job: Job) -> Plan:
        """By default: scores may choose any axis, and the host's own budget applies."""
        return Plan()

    def propose(self, job: Job) -> Proposals:
        """Yield lists of axis indices, `Sweep`s or `Masks`."""
        raise NotImplementedError(_lacks_propose(self))


class Shortlist(Sampler):
    """Axes that an earlier search chose, up to its weight. Every task gets the same ones."""

    def __init__(self, labels: list[str], max_weight: int | None) -> None:
        self.labels, self.max_weight = labels, max_weight

    def plan(self, job: Job) -> Plan:
        return Plan(len(self.labels), steers=True, max_weight=self.max_weight)

    def propose(self, job: Job) -> Proposals:
        yield [job.space.parse(label) or 0 for label in self.labels]


def checked_sampler(named: Named[Any]) -> Named[Sampler]:
    if not hasattr(named.value, "propose"):
        raise TypeError(f"The sampler must be a spec or an object. {_lacks_propose(named.value)}")
    return named


def _lacks_propose(sampler: object) -> str:
    slip = misspelling(type(sampler), ["propose"])
    return f"{type(sampler).__name__} must define propose(self, job). {slip}".rstrip()
