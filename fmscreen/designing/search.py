"""One whole search: the starts, the designer's proposals, and the front of loss against cost."""

import contextlib
from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fmscreen._base import blas
from fmscreen._base.arrays import read_only
from fmscreen._base.contracts import returned
from fmscreen._base.errors import InputError
from fmscreen._base.faults import Named
from fmscreen.designing.contract import Brief, Designer
from fmscreen.designing.sketches import Scored, Sketch
from fmscreen.designing.starts import train_starts
from fmscreen.designing.workshop import Workshop
from fmscreen.run.candidates import Candidate

WORTH = 0.25  # nats, by which a dearer map must be better
C_PER_AMPLITUDE = 0.45  # at which an SVM decides about as the Gaussian process does


class Design(NamedTuple):
    candidate: Candidate  # with its preparation
    loss: float
    C: float


@dataclass(frozen=True)
class Outcome:
    front: list[Design]  # the best first, each cheaper than the last
    notes: list[str]
    stopped: bool  # by Ctrl-C


def search(
    workshop: Workshop,
    designer: Named[Designer],
    starts: list[Candidate],
    own: bool,
    seed: int,
    size: int,
) -> Outcome:
    """`own` says whether the starts are the user's. The front has `size` maps at most."""
    notes, stopped = list[str](), False
    try:
        with blas.one_thread():
            scored, notes = train_starts(starts, own, workshop, np.random.default_rng([seed, 1]))
            drive(designer, brief_of(workshop, scored, seed), workshop)
    except KeyboardInterrupt:
        if not workshop.trained:
            raise
        stopped = True
    if not workshop.trained:
        raise InputError(
            "No map within the limits was trained. Raise the budget, or loosen the limits."
        )
    names: set[str] = set()
    front = [_design_of(one, workshop, names) for one in front_of(workshop.trained, size)]
    return Outcome(front, notes, stopped)


def brief_of(workshop: Workshop, starts: list[Scored], seed: int) -> Brief:
    material = workshop.material
    return Brief(
        read_only(material.labels.codes),
        material.labels.weights,
        material.preparations,
        material.rows,
        material.scales,
        workshop.limits,
        starts,
        np.random.default_rng(seed),
        lambda: workshop.left,
    )


def drive(designer: Named[Designer], brief: Brief, workshop: Workshop) -> None:
    proposals = designer.call(designer.value.propose, brief)
    if not isinstance(proposals, Generator):
        raise designer.fault(f"must yield lists of sketches from `propose`, {returned(proposals)}")

    def following(answers: list[Scored | None] | None) -> object:
        with contextlib.suppress(StopIteration):
            return [next(proposals) if answers is None else proposals.send(answers)]
        return None

    answers = None
    with contextlib.closing(proposals):
        while workshop.left and isinstance(sent := designer.call(following, answers), list):
            (batch,) = sent
            if not isinstance(batch, list | tuple) or not all(isinstance(s, Sketch) for s in batch):
                raise designer.fault(f"must yield lists of fmscreen.Sketch, not {batch!r:.60}.")
            try:
                for one in batch:
                    one.check(brief.rows(one.prepare, one.n_features).shape[1])
            except InputError as error:
                raise designer.fault(f"made a sketch that cannot be scored. {error}") from error
            answers = workshop.score(batch)


def front_of(scored: list[Scored], size: int) -> list[Scored]:
    """Those that no cheaper one matches. Of too many, those that gain least are dropped."""
    front: list[Scored] = []
    for one in sorted(scored, key=lambda one: (one.cost.order, one.loss)):
        if not front or one.loss < front[-1].loss - WORTH:
            front.append(one)
    front = [one for one in front[:-1] if one.loss < one.sketch.penalty] + front[-1:]  # or useless
    while len(front) > size:
        gains = -np.diff([front[0].sketch.penalty, *(one.loss for one in front[:-1])])
        del front[int(gains.argmin())]
    return front[::-1]


def _design_of(scored: Scored, workshop: Workshop, names: set[str]) -> Design:
    sketch, name, copies = scored.sketch, str(scored.sketch.name), 1
    while name in names:
        name = f"{sketch.name} #{(copies := copies + 1)}"
    names.add(name)
    width = workshop.material.rows(sketch.prepare, sketch.n_features).shape[1]
    candidate = Candidate(name, sketch.as_map(name, width), prepare=sketch.prepare)
    return Design(candidate, round(scored.loss, 3), C_of(scored))


def C_of(scored: Scored) -> float:
    return float(f"{C_PER_AMPLITUDE * scored.sketch.amplitude:.3g}")
