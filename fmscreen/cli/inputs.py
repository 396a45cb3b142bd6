"""From a command's options to its data and its maps."""

import dataclasses
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fmscreen._base.errors import InputError, suggest
from fmscreen._base.plain import Json
from fmscreen._base.specs import format_value
from fmscreen.cli.options import Params
from fmscreen.cli.terminal import note, status
from fmscreen.data import Dataset, ReadOptions, read_dataset
from fmscreen.host.host import Host
from fmscreen.host.scripts import run_script
from fmscreen.options import Settings
from fmscreen.results.ranking import Ranking, parse_json
from fmscreen.run.candidates import is_file
from fmscreen.run.search_setup import SearchSetup


def given(params: Params, *names: str) -> dict[str, Any]:
    """The named options that have a value, so that the library's defaults hold for the others."""
    return {name: params[name] for name in names if params.get(name) not in (None, ())}


def read_options(params: Params, saved: ReadOptions | None = None) -> ReadOptions:
    """The flags for reading, over those that a result has `saved`."""
    flags = given(params, *(field.name for field in dataclasses.fields(ReadOptions)))
    return dataclasses.replace(saved or ReadOptions(), **flags)


def as_it_was_read(ranking: Ranking) -> ReadOptions | None:
    """The first revision guessed by other rules, so what it found is named here."""
    data = ranking.data
    if data.read is None or ranking.revision > 1:
        return data.read
    return dataclasses.replace(
        data.read, target=data.target, columns=tuple(data.features), labels="tidy"
    )


def read_data(source: str, options: ReadOptions, test: str | None = None) -> Dataset:
    status("Reading the data...")
    dataset = read_dataset(source, options, test)
    for line in dataset.notes:
        note(line)
    return dataset


def read_result(path: str) -> Json:
    content = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
    return parse_json(content)


def load_device(text: str) -> object:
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


def checked_setup(options: Mapping[str, object], host: Host) -> SearchSetup:
    try:
        return SearchSetup.of(Settings.of(options), host)
    except TypeError as error:  # a file or a plugin gave the wrong kind of object
        raise InputError(str(error)) from error


def path_in(spec: str | None) -> str | None:
    """The file that a spec names, if it names one."""
    return re.sub(r"(\.\w+):.*", r"\1", spec) if spec and is_file(spec) else None


def bind_files(specs: list[str], params: Params) -> list[str]:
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
