"""A file of entries that are appended as they arise, each under a hash of what determines it.

It is JSON Lines. The first line names the format, and each other line holds a key, an entry and a
checksum of the two. A line that a kill tore, or that was changed, is ignored.
"""

import hashlib
import json
import os
import threading
from pathlib import Path

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen._base.plain import Json

FORMAT = 1
_OPENING = b'{"fmscreen": "resume", "format": '
_HEADER = b"%s%d}\n" % (_OPENING, FORMAT)


class ResumeFile:
    """`stored` has the last entry under each key, as the file was when it was opened."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path, self._lock = Path(path).expanduser(), threading.Lock()
        name = repr(str(self.path))
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"Cannot resume from {name}: it is not a regular file.")
        try:
            self._file = self.path.open("a+b")
        except OSError as error:
            raise InputError(f"Cannot write {name}: {error.strerror}.") from None
        try:
            self.stored = self._read(name)
        except BaseException:
            self.close()
            raise

    def add(self, key: str, entry: Json) -> None:
        self._append(_line(key, entry))

    def close(self) -> None:
        self._file.close()

    def _read(self, name: str) -> dict[str, Json]:
        """The file is left ready for the next line."""
        self._file.seek(0)
        last = self._file.readline(len(_HEADER) + 16)
        if not _HEADER.startswith(last.replace(b"\r\n", b"\n")):
            fault = (
                "has another format number" if last.startswith(_OPENING) else "is no resume file"
            )
            raise InputError(f"{name} {fault}, so it was left as it is. Give another path.")
        if not last.endswith(b"\n"):
            self._append(_HEADER[len(last) :])
            return {}
        stored = {}
        for last in self._file:
            try:
                line = json.loads(last)
                if _line(line["key"], line["result"]).strip() == last.strip():
                    stored[line["key"]] = line["result"]
            except ValueError, KeyError, TypeError:
                continue
        if not last.endswith(b"\n"):
            self._append(b"\n")
        return stored

    def _append(self, content: bytes) -> None:
        with self._lock:
            self._file.write(content)
            self._file.flush()


def _line(key: str, entry: Json) -> bytes:
    line = {"key": key, "result": entry, "checksum": digest(key, json.dumps(entry))}
    return json.dumps(line).encode() + b"\n"


def digest(*parts: object) -> str:
    """Of arrays and bytes as they are, and of anything else as it prints."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(repr((part.dtype.str, part.shape)).encode())
            hashed.update(np.ascontiguousarray(part).data)
        else:
            content = part if isinstance(part, bytes) else repr(part).encode()
            hashed.update(b"%d:%s" % (len(content), content))
    return hashed.hexdigest()
