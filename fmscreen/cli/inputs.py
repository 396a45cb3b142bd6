"""From a command's options to its data and its maps."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from fmscreen.candidates import is_file
from fmscreen.cli import grids
from fmscreen.cli.terminal import note, status
from fmscreen.data import Dataset, ReadOptions, read_dataset
from fmscreen.errors import InputError
from fmscreen.specs import format_value


def given(params: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """The named options that have a value, so that the library's defaults hold for the others."""
    return {name: params[name] for name in names if params.get(name) not in (None, ())}


def read_options(params: Mapping[str, Any]) -> ReadOptions:
    return ReadOptions(**given(params, *(field.name for field in dataclasses.fields(ReadOptions))))


def read_data(source: str, options: ReadOptions) -> Dataset:
    status("Reading the data...")
    dataset = read_dataset(source, options)
    for line in dataset.notes:
        note(line)
    return dataset


def map_specs(params: Mapping[str, Any]) -> list[str]:
    """Each --map with its grid expanded. --inputs and --weights go to those that are files."""
    specs = grids.expand(params["maps"])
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
            value = format_value([item.strip() for item in text.split(",")])
            spec += f"{',' if '=' in spec else ':'}{key}={value}"
    return spec
