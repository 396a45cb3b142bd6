"""From the flags that `rank` and `design` share, to the keywords of their calls."""

import dataclasses
from typing import Any

from fmscreen._base.errors import InputError
from fmscreen.cli import files, formats, grids, inputs
from fmscreen.cli.options import Params, make_host
from fmscreen.data import Dataset, ReadOptions
from fmscreen.data.cells import number_text, to_number
from fmscreen.host.host import Host
from fmscreen.options import FINALISTS, Settings

_OTHER_MEANING = ("top", "sample_weight", "device", "test")  # as a flag than as a setting


def checked_flags(params: Params) -> tuple[str | None, str, list[str], ReadOptions]:
    """The output's path and format, the maps' specs, and how to read the data."""
    output = None if params["output"] == "-" else params["output"]
    form = formats.choose_format(params["format"], output)
    specs, read = (
        inputs.bind_files(grids.expand(params["maps"]), params),
        inputs.read_options(params),
    )
    if params["test"] and params["holdout"]:
        raise InputError("--test gives the rows to test on, so --holdout is not needed. Drop one.")
    source = "/dev/stdin" if params["data"] == "-" else params["data"]
    files.check_outputs(
        {"--resume": params["resume"], "--output": output, "--report": params["report"]},
        [
            source,
            params["config"],
            params["test"],
            *params["plugin"],
            *map(inputs.path_in, [*specs, params.get("device")]),
        ],
    )
    return output, form, specs, read


def of_flags(params: Params) -> tuple[dict[str, Any], Host]:
    names = (one.name for one in dataclasses.fields(Settings) if one.name not in _OTHER_MEANING)
    host = make_host(params["plugin"], params["no_plugins"])
    options = inputs.given(params, *names)
    options.update(random_state=params["seed"], n_jobs=params["jobs"], host=host, preprocess=True)
    options["confirm"] = FINALISTS if params["confirm"] is None else params["confirm"]
    if params.get("device"):
        options["device"] = inputs.load_device(params["device"])
    return options, host


def of_dataset(params: Params, dataset: Dataset) -> dict[str, Any]:
    options: dict[str, Any] = {"sample_weight": dataset.weights, "groups": dataset.groups}
    if params["positive"] and dataset.labels.dtype.kind in "if":
        options["positive"] = tuple(map(_as_in_data, params["positive"]))
    if not params["holdout"]:
        options["test"] = dataset.test
    return options


def _as_in_data(label: str) -> str:
    """`+1` and `1.0` name the class 1, as they do in the file."""
    number = to_number(label)
    return label if number is None else number_text(number)
