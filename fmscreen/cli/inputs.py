"""From a command's options to its data and its maps."""

import dataclasses
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fmscreen.cli.terminal import note, status
from fmscreen.data import Dataset, ReadOptions, read_dataset
from fmscreen.errors import InputError, suggest
from fmscreen.hosting.candidates import is_file
from fmscreen.hosting.scripts import run_script
from fmscreen.ranking import parse_json
from fmscreen.records import from_plain
from fmscreen.specs import format_value

# The reading options that a result does not hold as text or null.
_SAVED_AS: dict[str, Any] = {
    **dict.fromkeys(("max_rows", "skip_rows"), int | None),
    **dict.fromkeys(("columns", "drop"), list[str]),
    "header": bool | None,
    "seed": int,
    "encoding": str,
}


def given(params: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """The named options that have a value, so that the library's defaults hold for the others."""
    return {name: params[name] for name in names if params.get(name) not in (None, ())}


def read_options(params: Mapping[str, Any], saved: Any = None) -> ReadOptions:
    """The flags for reading, over those that a result has `saved`."""
    flags = given(params, *(field.name for field in dataclasses.fields(ReadOptions)))
    if saved is None:
        return ReadOptions(**flags)
    saved = from_plain(dict[str, Any], saved, "data.read")
    before = {
        field.name: from_plain(_SAVED_AS.get(field.name, str | None), saved[field.name], field.name)
        for field in dataclasses.fields(ReadOptions)
        if field.name in saved
    }
    return ReadOptions(**before | flags)


def read_data(source: str, options: ReadOptions) -> Dataset:
    status("Reading the data...")
    dataset = read_dataset(source, options)
    for line in dataset.notes:
        note(line)
    return dataset


def read_result(path: str) -> Any:
    content = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
    return parse_json(content)


def load_device(text: str) -> Any:
    """The object that `file.py:object` names."""
    path, _, name = text.rpartition(":")
    if not path.endswith(".py"):
        raise InputError(
            f"--device takes FILE.py:OBJECT, not {text!r}. For the built-in simulator, give "
            "--shots alone."
        )
    defined = vars(run_script(Path(path).expanduser()))
    if defined.get(name) is None:
        public = [key for key in defined if not key.startswith("_") and key != name]
        raise InputError(f"{path} defines no device {name!r}. {suggest(name, public)}")
    return defined[name]


def path_in(spec: str | None) -> str | None:
    """The file that a spec names, if it names one."""
    return re.sub(r"(\.\w+):.*", r"\1", spec) if spec and is_file(spec) else None


def bind_files(specs: list[str], params: Mapping[str, Any]) -> list[str]:
    """The specs, with --inputs and --weights added to those that are files."""
    binding = given(params, "inputs", "weights")
    if binding and not any(map(is_file, specs)):
        raise InputError(
            f"--{next(iter(binding))} is for the parameters of a circuit file given with --map. "
            "To weight the rows, use --sample-weight."
        )
    return [_bound(spec, binding) if is_file(spec) else spec for spec in specs]


def _bound(spec: str, binding: Mapping[str, str]) -> str:
    for key, text in binding.items():
        if f":{key}=" not in spec and f",{key}=" not in spec:  # a map's own option wins
            items = re.sub(r"(\d[eE])\+", r"\1", text).split(",")  # in a spec, + joins a list
            value = format_value([item.strip() for item in items])
            spec += f"{',' if '=' in spec else ':'}{key}={value}"
    return spec
