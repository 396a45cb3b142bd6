"""Compares what a saved result says with what is found again."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any


def same_labels(some: Sequence[object], others: Sequence[object]) -> bool:
    """Another reader may give 1, 1.0 or "1"."""
    return some == others or list(map(str, some)) == list(map(str, others))


def differences(
    claimed: object, found: Any, subject: str = "Its ", skip: tuple[str, ...] = ()
) -> Iterator[str]:
    """A sentence for each field in which two records of one class differ."""
    for field in dataclasses.fields(found):
        ours, theirs = getattr(found, field.name), getattr(claimed, field.name)
        if field.name in skip or not field.compare or ours == theirs:
            continue
        if dataclasses.is_dataclass(ours) and dataclasses.is_dataclass(theirs):
            yield from differences(theirs, ours, f"{subject}{field.name}.")
        elif not (isinstance(ours, float) and isinstance(theirs, float)) or not math.isclose(
            ours, theirs, rel_tol=1e-10
        ):
            yield f"{subject}{field.name} is {theirs!r:.60}, but should be {ours!r:.60}."
