"""Runs that resume: each finished candidate is appended under a hash of all that determines it.

The file is JSON Lines. The first line names the format, and each other line holds a key, a result
and a checksum of the two. A line that a kill tore, or that was changed, is ignored.
"""

import dataclasses
import functools
import hashlib
import importlib
import json
import logging
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from fmscreen._base import threads
from fmscreen._base.errors import InputError
from fmscreen._base.plain import Json
from fmscreen.data.labels import Task
from fmscreen.options import SearchOptions
from fmscreen.results.records import Result
from fmscreen.run.candidates import Candidate
from fmscreen.run.evaluation import plan
from fmscreen.run.execution import Runner
from fmscreen.run.features import Features
from fmscreen.run.search_setup import SearchSetup

FORMAT = 1
_OPENING = b'{"fmscreen": "resume", "format": '
_HEADER = b"%s%d}\n" % (_OPENING, FORMAT)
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
    with _open(Path(path).expanduser()) as file:
        stored = _read(file)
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
                "%d of the results cannot be resumed: a change to their map, sampler, scorer or "
                "device could go unnoticed.",
                unsaved,
            )
        lock = threading.Lock()

        def record(result: Result) -> None:
            if result.verdict != "error" and keys.get(result.name, _NEVER) != _NEVER:
                with lock:
                    _append(file, _line(keys[result.name], result.to_dict()))
            finished(result)

        if missing:
            runner.run_all(missing, features, record)


def _open(path: Path) -> BinaryIO:
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot resume from {str(path)!r}: it is not a regular file.")
    try:
        return path.open("a+b")
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror}.") from None


def _read(file: BinaryIO) -> dict[str, Json]:
    """The saved results by key. The file is left ready for the next line."""
    file.seek(0)
    last = file.readline(len(_HEADER) + 16)
    if not _HEADER.startswith(last.replace(b"\r\n", b"\n")):
        fault = "has another format number" if last.startswith(_OPENING) else "is no resume file"
        raise InputError(f"{file.name!r} {fault}, so it was left as it is. Give another path.")
    if not last.endswith(b"\n"):
        _append(file, _HEADER[len(last) :])
        return {}
    stored = {}
    for last in file:
        try:
            entry = json.loads(last)
            if _line(entry["key"], entry["result"]).strip() == last.strip():
                stored[entry["key"]] = entry["result"]
        except (ValueError, KeyError, TypeError):
            continue
    if not last.endswith(b"\n"):
        _append(file, b"\n")
    return stored


def _line(key: str, result: Json) -> bytes:
    entry = {"key": key, "result": result, "checksum": _digest(key, json.dumps(result))}
    return json.dumps(entry).encode() + b"\n"


def _append(file: BinaryIO, content: bytes) -> None:
    file.write(content)
    file.flush()


def _keys(
    candidates: list[Candidate], features: Features, tasks: list[Task], setup: SearchSetup
) -> dict[str, str]:
    """A key for the name of each candidate, but for those that are bound to fail."""
    run = _run_key(tasks, setup)
    keys, rows, rows_digest = {}, None, ""
    for name, fmap, *_ in candidates:
        threads.checkpoint()
        if fmap is None:
            continue
        if run is None:
            keys[name] = _NEVER
            continue
        try:
            X = features.for_map(fmap)
            plan(fmap, X, tasks, setup)  # refuses a map too large to fingerprint
            fingerprint = fmap.fingerprint(X)
        except Exception:  # the run itself reports what is wrong with the candidate
            continue
        if X is not rows:
            rows, rows_digest = X, _digest(X)
        parts = run, name, fmap.spec, type(fmap).__qualname__, fingerprint, rows_digest
        keys[name] = _NEVER if fingerprint is None else _digest(*parts)
    return keys


def _run_key(tasks: list[Task], setup: SearchSetup) -> str | None:
    """What all candidates share. None if outside code takes part: it may depend on anything."""
    named = setup.sampler, setup.scorer
    if setup.device or not all(one.built_in for one in named):
        return None
    made = [(one.name, vars(one.value)) for one in named]
    parts = (part for t in tasks for part in (t.positive, t.weights, t.classes, t.rows))
    return _digest(_code_digest(), np.__version__, setup.options.only(SearchOptions), made, *parts)


@functools.cache
def _code_digest() -> str:
    """Of fmscreen's own code, which can change while its version number does not."""
    folders = [Path(importlib.import_module(name).__path__[0]) for name in _PACKAGES]
    files = sorted(file for folder in folders for file in folder.rglob("*"))
    return _digest(*(file.read_bytes() for file in files if file.suffix in (".py", ".so", ".pyd")))


def _digest(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(repr((part.dtype.str, part.shape)).encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            content = part if isinstance(part, bytes) else repr(part).encode()
            digest.update(b"%d:%s" % (len(content), content))
    return digest.hexdigest()
