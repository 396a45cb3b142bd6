"""The work of `fmscreen predict`."""

from pathlib import Path

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen._base.files import write_whole
from fmscreen._base.wording import counted
from fmscreen.cli import files, formats, inputs
from fmscreen.cli.options import Params, make_host
from fmscreen.cli.saved import Opened, open_model
from fmscreen.cli.terminal import note, show, status, working
from fmscreen.data import ReadOptions, Table
from fmscreen.data.new_rows import Fitted, read_new_rows
from fmscreen.host.host import Host
from fmscreen.models.predicting import decide_rows

DIGITS = 6


def run(params: Params) -> None:
    output = None if params["output"] == "-" else params["output"]
    if Path(output or "").suffix.lower() in (".json", *formats.FOREIGN):
        raise InputError(f"--output writes CSV, so {output!r} would be misnamed.")
    read = [params["result"], params["data"], *params["plugin"]]
    read += map(inputs.path_in, [*params["maps"], params["device"]])
    files.check_outputs({"--resume": params["resume"], "--output": output}, read)
    with working():
        host = make_host(params["plugin"], params["no_plugins"])
        opened = open_model(params["result"], params, host)
        table = _new_rows(opened, params)
        status("Predicting...")
        columns = (_by_sums if opened.classifier else _by_kernel)(opened, table, params, host)
    columns = {"row": np.arange(1, len(table) + 1), **columns}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    text = formats.as_csv([dict(zip(columns, row, strict=True)) for row in rows])
    note(f"Labelled {counted(len(table), 'row')} with {opened.about}.")
    if not opened.estimator and (found := opened.result.confirmation):
        tested, models = "cross-validated", "ScreenedSVC or a PauliClassifier"
        if opened.ranking.design:
            tested, models = "was tested", "DesignedSVC"
        note(
            f"That is not the map's QSVM, which {tested} at {found.accuracy:.3f}. For its labels, "
            f"save a {models}, and predict with that."
        )
    if not output:
        return show(text)
    write_whole(output, text)
    note(f"Wrote {output}.")


def _new_rows(opened: Opened, params: Params) -> Table:
    data, preprocessor = opened.ranking.data, opened.ranking.preprocessor(opened.result.name)
    encoders = {one.name: one for one in preprocessor.encoders} if preprocessor else {}
    fitted = Fitted(
        [*encoders] or opened.columns, encoders, opened.columns, data.target, data.classes
    )
    notes: list[str] = []
    status("Reading the data...")
    table = read_new_rows(params["data"], inputs.read_options(params, ReadOptions()), fitted, notes)
    for line in notes:
        note(line)
    return table


def _by_sums(opened: Opened, table: Table, params: Params, host: Host) -> dict[str, np.ndarray]:
    assert opened.classifier
    model, classes, _ = opened.classifier
    device = params["device"] and inputs.load_device(params["device"])
    setup = inputs.checked_setup(
        {"shots": params["shots"], "device": device, "random_state": params["seed"]}, host
    )
    rows = opened.ranking.prepare(opened.result.name, table)
    decisions = decide_rows(model, opened.fmap, rows, setup, params["resume"])
    found = decisions.prediction(model, np.array(classes, object))
    figures = {"margin": found.margins}
    if setup.measured:
        figures |= {"error": found.errors, "doubt": found.doubts}
        note(f"Spent {found.shots:,} shots, on {counted(len(model.settings), 'setting')} a row.")
    return {"label": found.labels, **{key: own.round(DIGITS) for key, own in figures.items()}}


def _by_kernel(opened: Opened, table: Table, params: Params, _: Host) -> dict[str, np.ndarray]:
    if not hasattr(opened.estimator, "predict"):
        raise InputError(f"A {type(opened.estimator).__name__} is no classifier.")
    if params["shots"] or params["device"]:
        raise InputError("A QSVM predicts only by simulation. For shots, fit a PauliClassifier.")
    return {"label": opened.estimator.predict(table)}
