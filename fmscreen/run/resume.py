"""Runs that resume: each finished candidate is appended under a hash of all that determines it."""

import contextlib
import dataclasses
import functools
import importlib
import logging
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from fmscreen._base import threads
from fmscreen._base.resume_file import ResumeFile, digest
from fmscreen.data.labels import Task
from fmscreen.options import SearchOptions
from fmscreen.results.records import Result
from fmscreen.run.candidates import Candidate
from fmscreen.run.evaluation import plan
from fmscreen.run.execution import Runner, with_rows
from fmscreen.run.features import Features
from fmscreen.run.search_setup import SearchSetup

_NEVER = ""  # the key of a result that may not be reused
_PACKAGES = ("fmscreen", "fmscreen_plugins")

log = logging.getLogger(__name__)


def run_resumable(
    path: str | os.PathLike[str],
    candidates: list[Candidate],
    features: Features,
    runner: Runner,
    finished: Callable[[Result], None],
) -> None:
    """`runner.run_all`, taking what it can from the file at `path` and adding the rest to it."""
    with contextlib.closing(ResumeFile(path)) as file:
        stored = file.stored
        keys = _keys(candidates, features, runner.tasks, runner.setup)
        missing = [one for one in candidates if keys.get(one.name) not in stored]
        if reused := len(candidates) - len(missing):
            log.info("Took %d of %d results from %s.", reused, len(candidates), path)
        for name, fmap, *_ in candidates:
            if keys.get(name) in stored:
                result = Result.from_dict(stored[keys[name]])
                finished(dataclasses.replace(result, feature_map=fmap))
        if unsaved := list(keys.values()).count(_NEVER):
            log.warning(
                "%d of the results cannot be resumed: a change to their map, sampler or scorer "
                "could go unnoticed.",
                unsaved,
            )

        def record(result: Result) -> None:
            if result.verdict != "error" and keys.get(result.name, _NEVER) != _NEVER:
                file.add(keys[result.name], result.to_dict())
            finished(result)

        if missing:
            runner.run_all(missing, features, record)


def _keys(
    candidates: list[Candidate], features: Features, tasks: list[Task], setup: SearchSetup
) -> dict[str, str]:
    """A key for the name of each candidate, but for those that are bound to fail."""
    run = _run_key(tasks, setup)
    keys, rows, rows_digest = {}, None, ""
    for candidate in candidates:
        name, fmap = candidate.name, candidate.feature_map
        threads.checkpoint()
        if fmap is None:
            continue
        if run is None:
            keys[name] = _NEVER
            continue
        try:
            X, choices = (ready := with_rows(candidate, features)).X, ready.choices
            plan(fmap, X, tasks, setup)  # refuses a map too large to fingerprint
            fingerprint = fmap.fingerprint(X)
        except Exception:  # the run itself reports what is wrong with the candidate
            continue
        if X is not rows:
            rows, rows_digest = X, digest(X)
        parts = run, name, fmap.spec, type(fmap).__qualname__, fingerprint, rows_digest, choices
        keys[name] = _NEVER if fingerprint is None else digest(*parts)
    return keys


def _run_key(tasks: list[Task], setup: SearchSetup) -> str | None:
    """What all candidates share. None if outside code takes part: it may depend on anything."""
    named = setup.sampler, setup.scorer
    if not all(one.built_in for one in named):
        return None
    made = [(one.name, vars(one.value)) for one in named]
    parts = (
        part
        for t in tasks
        for part in (t.positive, t.weights, t.classes, t.rows, t.units, t.grouped)
    )
    return digest(code_digest(), np.__version__, setup.options.only(SearchOptions), made, *parts)


@functools.cache
def code_digest() -> str:
    """Of fmscreen's own code, which can change while its version number does not."""
    folders = [Path(importlib.import_module(name).__path__[0]) for name in _PACKAGES]
    files = sorted(file for folder in folders for file in folder.rglob("*"))
    return digest(*(file.read_bytes() for file in files if file.suffix in (".py", ".so", ".pyd")))
