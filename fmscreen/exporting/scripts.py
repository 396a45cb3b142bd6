"""Joins a circuit, its preprocessing and a classifier into one Python file."""

import ast
import inspect
import pprint
import sys
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np

from fmscreen._base.errors import InputError
from fmscreen.circuits.exporter import Exporter
from fmscreen.circuits.maps import CircuitMap
from fmscreen.data import Preprocessor
from fmscreen.data.labels import Label
from fmscreen.data.spellings import SHORTEST_WORD, fitted_spelling, spelling_key
from fmscreen.exporting import script_predict, script_preprocess
from fmscreen.host.host import Host
from fmscreen.models import margins
from fmscreen.models.observables import PauliModel

_ABOUT_MAP = "A quantum feature map, written by fmscreen."
_ABOUT_MODEL = """A quantum classifier, written by fmscreen.

    predict(table)                   labels, from exact values
    predict(table, shots, device)    with so many shots for each row; a simulator by default
    python THIS_FILE rows.csv        prints a label for each row
"""
_PREPROCESS = """
def preprocess(table):
    \"\"\"Rows of the original columns, as `feature_map` takes them.\"\"\"
    return prepared(table, PREPARATION)
"""
_PREDICT = """
def decisions(table, shots=None, device=None):
    \"\"\"(observables, rows). Each is above zero for the second of its classes.\"\"\"
    rows, axes = preprocess(table), axes_in(OBSERVABLES)
    if shots is None and device is None:
        values = exact_values(lambda row: state_of(feature_map, row), rows, axes, SETTINGS)
    else:
        values = measured_values(
            lambda some, bases, each: sample(feature_map, some, bases, each, device),
            rows, axes, SETTINGS, shots,
        )
    return decide(OBSERVABLES, values, len(rows))


def predict(table, shots=None, device=None):
    \"\"\"A label for each row.\"\"\"
    margins = class_margins(decisions(table, shots, device), len(CLASSES))
    return np.array(CLASSES)[margins.argmax(axis=1)]
"""
_MAIN = """
if __name__ == "__main__":
    main(predict, [column["name"] for column in PREPARATION["columns"]])
"""


class Classifier(NamedTuple):
    model: PauliModel
    classes: list[Label]
    columns: list[str]  # which it reads as they are, where there is no preprocessing


def script_of(
    fmap: CircuitMap,
    exporter: Exporter,
    framework: str,
    width: int,
    preprocessor: Preprocessor | None,
    classifier: Classifier | None,
    host: Host,
) -> str:
    """Without the exporter's `running_script`, it holds the observables but cannot predict."""
    parts = _map_scripts(fmap, exporter, width) or [
        _rebuilding_script(fmap, framework, width, host)
    ]
    running = classifier and exporter.running_script()
    if classifier:
        parts.append(_model_script(classifier))
    if preprocessor or classifier:
        fitted = _preparation(preprocessor, classifier.columns if classifier else [])
        parts += [_constant("PREPARATION", fitted), _PREPROCESS]
    if running:
        parts += [_PREDICT, running, *map(inspect.getsource, (script_predict, margins))]
    if preprocessor or classifier:
        parts.append(inspect.getsource(script_preprocess))
        parts += [inspect.getsource(fitted_spelling), inspect.getsource(spelling_key)]
        parts.append(f"import unicodedata\n{SHORTEST_WORD = }")
    return _joined(_ABOUT_MODEL, [*parts, _MAIN]) if running else _joined(_ABOUT_MAP, parts)


def _map_scripts(fmap: CircuitMap, exporter: Exporter, width: int) -> list[str]:
    """Those that define `feature_map` without fmscreen, if the map and the exporter have any."""
    if circuit := fmap.circuit(width):
        circuit.checked_gates()
        return [script] if (script := exporter.script(circuit, width)) else []
    amplitudes = fmap.amplitudes_script()
    loading = amplitudes and exporter.amplitudes_script(fmap.n_qubits(np.ones((1, width))), width)
    return [amplitudes, loading] if amplitudes and loading else []


def _model_script(classifier: Classifier) -> str:
    model, classes = classifier.model, classifier.classes
    observables = [
        {
            "classes": [classes[code] for code in pair],
            "terms": {axis: c for axis, c in zip(model.axes, own, strict=True) if c},
            "threshold": threshold,
        }
        for pair, own, threshold in zip(
            model.pairs, model.coefficients.tolist(), model.thresholds.tolist(), strict=True
        )
    ]
    return "\n".join(
        [
            _constant("CLASSES", classes),
            "# An observable decides for its second class where its terms add up to more than its",
            "# threshold. In a term such as 'X0 Z2', the numbers are qubits.",
            _constant("OBSERVABLES", observables),
            "# The circuits of one prediction: a basis to measure for each qubit, from qubit 0.",
            _constant("SETTINGS", model.settings),
        ]
    )


def _preparation(preprocessor: Preprocessor | None, columns: list[str]) -> dict[str, object]:
    if preprocessor is None:
        return {"columns": [{"name": name, "fill": None, "levels": None} for name in columns]}
    steps = {name: step.tolist() for name, step in preprocessor.steps.items()}
    others = {key: getattr(preprocessor, key) for key in ("left_out", "prepare", "nonzero")}
    return {"columns": [*map(asdict, preprocessor.encoders)], **others, **steps}


def _constant(name: str, value: object) -> str:
    text = pprint.pformat(value, width=96 - len(name), compact=True, sort_dicts=False)
    return f"{name} = " + text.replace("\n", "\n" + " " * (len(name) + 3)) + "\n"


def _joined(about: str, parts: list[str]) -> str:
    """One docstring and one block of imports, and then the rest of each part."""
    imports: dict[str, None] = {}
    bodies = []
    for part in parts:
        lines, start, module = part.split("\n"), 0, ast.parse(part)
        for place, node in enumerate(module.body):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imports[ast.unparse(node)] = None
            elif place or ast.get_docstring(module) is None:
                break
            start = node.end_lineno or 0
        bodies.append("\n".join(lines[start:]).strip("\n"))
    # What a part takes from fmscreen's insides is among the other parts.
    needed = [line for line in imports if not line.startswith("from fmscreen.data.spellings")]
    needed.sort(key=lambda line: ("__future__" not in line, line.startswith("from"), line))
    return "\n\n\n".join([f'"""{about}"""\n\n' + "\n".join(needed), *bodies]) + "\n"


def _rebuilding_script(fmap: CircuitMap, framework: str, width: int, host: Host) -> str:
    """A script that makes the map again from its spec, with any plugins that were passed."""
    if fmap.spec is None:
        raise InputError(
            f"No .py file can hold {fmap.name!r}: its gates cannot be written out, and no spec "
            "rebuilds it."
        )
    imports, plugins = ["fmscreen"], []
    built_in = host.built_in("exporter", framework) and host.built_in("feature map", fmap.spec)
    for plugin in () if built_in else host.given:
        if isinstance(plugin, str | Path):
            plugins.append(repr(str(Path(plugin).resolve())))
        elif isinstance(plugin, ModuleType) and plugin.__spec__ and plugin.__name__ in sys.modules:
            imports.append(plugin.__name__)
            plugins.append(plugin.__name__)
        else:
            raise InputError(
                f"A .py file cannot load the plugin {plugin!r:.60}. Pass it as a file or an "
                "importable module, or use `export`."
            )
    passed = f", plugins=[{', '.join(plugins)}]" if plugins else ""
    made = f"fmscreen.feature_map({fmap.spec!r}{passed}).export({framework!r}, {width})"
    return "".join(f"import {name}\n" for name in imports) + f"\nfeature_map = {made}\n"
