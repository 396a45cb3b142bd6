"""Opens pickles, as pickle, cloudpickle or joblib wrote them, whichever release they are from."""

import bz2
import gzip
import io
import lzma
import zlib
from typing import Any

from joblib.numpy_pickle import NumpyUnpickler

from fmscreen._base.errors import FmscreenError, InputError
from fmscreen._base.faults import describe
from fmscreen.storage import first_release

# What joblib compresses with, by a file's first bytes. No pickle starts with any of them.
_DECOMPRESSORS: dict[bytes, Any] = {
    b"x": zlib,
    b"\x1f\x8b": gzip,
    b"BZh": bz2,
    b"\xfd7zXZ": lzma,
    b"]\0\0": lzma,
}


class _Unpickler(NumpyUnpickler):
    def find_class(self, module: str, name: str) -> object:
        return first_release.replacement(module, name, _loads) or super().find_class(module, name)


def load(content: bytes, path: str) -> object:
    try:
        for start, library in _DECOMPRESSORS.items():
            if content.startswith(start):
                return _loads(library.decompress(content))
        return _loads(content)
    except FmscreenError:
        raise
    except Exception as error:
        raise InputError(
            f"Cannot open {path!r} as fmscreen's JSON or as a pickle: {describe(error)}"
        ) from error


def _loads(content: bytes) -> object:
    return _Unpickler("", io.BytesIO(content), ensure_native_byte_order=True).load()
