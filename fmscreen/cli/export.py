"""`fmscreen export`: a map as another framework's own file, with what was fitted for it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fmscreen._base.errors import InputError
from fmscreen.cli.exits import deadline_after_interrupt
from fmscreen.cli.options import (
    COUNT,
    FILE,
    Command,
    Params,
    choosing,
    complete_spec,
    extending,
    make_host,
    option,
    preparing,
    reading,
    section,
)
from fmscreen.cli.startup import importing
from fmscreen.cli.terminal import note, working

if TYPE_CHECKING:
    from fmscreen.data import Preprocessor
    from fmscreen.exporting import Classifier
    from fmscreen.host.host import Host
    from fmscreen.maps.base import FeatureMap

    # The second is the number of features.
    Chosen = tuple[FeatureMap, int | None, Preprocessor | None, Classifier | None]


@click.command(
    cls=Command,
    params=[
        click.Argument(["source"], metavar="MAP", shell_complete=complete_spec("feature map")),
        click.Argument(["data"], type=FILE, required=False),
        *section(
            "Exporting",
            option(
                "--to --framework framework",
                "FRAMEWORK",
                "qiskit, pennylane or cirq.  [default: by the suffix of --output, or qiskit]",
                shell_complete=complete_spec("exporter"),
            ),
            option(
                "--output -o",
                "FILE",
                "A .py file, .qpy or .qasm for Qiskit, or .json for Cirq.  [default: Python on "
                "standard output]",
                type=FILE,
            ),
            option("--features", "N", "Without DATA, the number of features.", type=COUNT),
            option("--seed", "S", "For --max-rows and generated data.", type=click.IntRange(0)),
            *choosing(),
        ),
        *reading(),
        *preparing(),
        *extending(),
    ],
)
@deadline_after_interrupt()
def export(**params: Any) -> None:
    """Write a map, or a whole model, for Qiskit, PennyLane or Cirq.

    MAP is a spec or a circuit file; with DATA, the preprocessing is fitted and written too. Or MAP
    is a result or an estimator saved as JSON: a .py file then also predicts, without fmscreen.
    """
    with importing():
        from fmscreen import exporting
        from fmscreen.cli import files, inputs

    output = None if params["output"] == "-" else params["output"]
    files.check_outputs(
        {"--output": output},
        [
            *map(inputs.path_in, [params["source"], *params["maps"]]),
            params["data"],
            *params["plugin"],
        ],
    )
    with working():
        host = make_host(params["plugin"], params["no_plugins"])
        by_suffix = "cirq" if Path(output or "").suffix.lower() == ".json" else "qiskit"
        framework = (params["framework"] or by_suffix).lower()
        host.entry("exporter", framework)
        is_result = _is_result(params["source"])
        chosen = (_from_result if is_result else _from_spec)(params, host)
        fmap, width, preprocessor, classifier = chosen
        if output:
            written = exporting.export_file(
                fmap, framework, width, preprocessor, output, host, classifier=classifier
            )
            return note(f"Wrote {fmap.name} to {' and '.join(map(str, written))}.")
        script = exporting.export_bytes(
            fmap, framework, width, preprocessor, ".py", host, classifier
        )
    click.echo(script, nl=False)


def _is_result(source: str) -> bool:
    path = Path(source).expanduser()
    return source.lower().endswith(".json") and b'"cirq_type"' not in path.read_bytes()


def _from_spec(params: Params, host: Host) -> Chosen:
    from fmscreen.api.screener import Screener
    from fmscreen.cli import inputs
    from fmscreen.data.labels import encode_labels
    from fmscreen.options import Settings
    from fmscreen.run.candidates import feature_map
    from fmscreen.run.features import Features

    if params["name"] or params["maps"]:
        raise InputError("--name and --map are for a saved result, but MAP is not one.")
    fmap = feature_map(inputs.bind_files([params["source"]], params)[0], host)
    if params["data"] is None:
        width = params["features"] or params["qubits"] or fmap.n_features
        if width is None:
            raise InputError("Give DATA, or the number of features with --features N.")
        return fmap, width, None, None
    data = inputs.read_data(params["data"], inputs.read_options(params))
    options = inputs.given(params, "qubits", "raw", "prepare") | {"preprocess": True}
    settings, codes = Settings.of(options), encode_labels(data.labels)[1]
    features = Features(data.table, settings.qubits, settings.preparation, codes)
    way, *others = features.ways_for(fmap)
    if others:  # whichever scores best, as in a ranking
        way = Screener(data.table, data.labels, host=host, **options).score(fmap).prepare
    preprocessor = features.preprocessor_for(fmap, way)
    note(f"Preprocessing: {preprocessor.describe()}.")
    return fmap, params["features"], preprocessor, None


def _from_result(params: Params, host: Host) -> Chosen:
    from fmscreen.cli.saved import open_model

    if any(params[key] for key in ("data", "features", "qubits", "raw", "prepare")):
        raise InputError(
            "A result holds its own preprocessing. Leave out DATA, --features, --qubits, --raw "
            "and --prepare."
        )
    opened = open_model(params["source"], params, host)
    if opened.classifier and Path(params["output"] or "-").suffix.lower() in ("", ".py"):
        note(f"The script's classifier is {opened.about}.")
    preprocessor = opened.ranking.preprocessor(opened.result.name)
    return opened.fmap, opened.result.n_features, preprocessor, opened.classifier
