"""What a run has paid for: each job's id once it is known, and its shots once they arrive."""

import base64
import logging
import os
import tempfile
import threading
import zlib
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from fmscreen._base.plain import Json, from_plain, to_plain
from fmscreen._base.resume_file import ResumeFile
from fmscreen._base.wording import counted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobRecord:
    job_id: str | None = None  # None if there is no job to wait for
    lost_shots: int = 0  # of earlier tries, which gave nothing
    lengths: list[int] = field(default_factory=list)  # the shots of each circuit, once it is done
    bits: str = ""  # those shots in turn, packed, compressed and in base 64

    @classmethod
    def finished(cls, job_id: str | None, lost_shots: int, outcomes: list[np.ndarray]) -> Self:
        packed = zlib.compress(np.packbits(np.concatenate(outcomes)).tobytes(), 1)
        return cls(job_id, lost_shots, [*map(len, outcomes)], base64.b64encode(packed).decode())

    def outcomes(self, n_qubits: int) -> list[np.ndarray]:
        packed = np.frombuffer(zlib.decompress(base64.b64decode(self.bits)), np.uint8)
        bits = np.unpackbits(packed, count=sum(self.lengths) * n_qubits).reshape(-1, n_qubits)
        return np.split(bits, np.cumsum(self.lengths[:-1], dtype=int))


class JobBook:
    """The jobs of one call, kept in the user's resume file.

    Without one they go to a temporary file, which is kept and named only if the run breaks off.
    """

    def __init__(self, resume: str | os.PathLike[str] | None) -> None:
        self.is_users = resume is not None
        self._file = None if resume is None else ResumeFile(resume)
        self._lock = threading.Lock()
        self.halted = ""  # why no more jobs are submitted
        self.broke_off = False
        self.reused = self.unkept = 0  # jobs

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._file is None:
            return
        self._file.close()
        path = self._file.path
        if self.reused:
            log.info("Took %s from %s.", counted(self.reused, "job"), path)
        if self.is_users and self.unkept:
            log.warning(
                "%s cannot be resumed: a change to the device or the map could go unnoticed.",
                counted(self.unkept, "job"),
            )
        if not self.is_users and (kind or self.broke_off):
            log.warning(
                "The device's jobs so far are kept in %s. To pay for none of them again, give that "
                "file as `resume` (--resume on the command line).",
                path,
            )
        elif not self.is_users:
            path.unlink(missing_ok=True)

    def stored(self, key: str | None) -> Json | None:
        return self._file.stored.get(key) if self._file and key else None

    def record(self, key: str | None) -> JobRecord:
        return from_plain(JobRecord, self.stored(key) or {})

    def add(self, key: str | None, entry: JobRecord | Json) -> None:
        if key is None:
            return
        with self._lock:
            if self._file is None:
                handle, path = tempfile.mkstemp(".jsonl", "fmscreen-jobs-")
                os.close(handle)
                self._file = ResumeFile(path)
        self._file.add(key, to_plain(entry))
