"""`design` and `DesignedSVC`: what they find, what they claim, and how they run."""

import copy
import json
import pickle
import runpy
from dataclasses import replace

import numpy as np
import pytest
from qiskit.quantum_info import Statevector
from qiskit.transpiler import CouplingMap
from sklearn.base import clone
from sklearn.svm import SVC

import fmscreen
from fmscreen import Angle, Circuit, DesignedSVC, Sketch, report
from fmscreen.designing import workshop
from fmscreen.testing import check_designer

from tests.support import ROOT
from tests.support.commands import refusal, run, write_csv

RNG = np.random.default_rng(0)
WIDE = RNG.uniform(size=(560, 8))
BOARD = (WIDE[:, [2, 5]] * 3).astype(int).sum(axis=1) % 2
X = RNG.normal(size=(80, 3))
Y = np.where(X[:, 0] * X[:, 1] + X[:, 2] / 2 > 0, "a", "b")
QUICK = {"qubits": 3, "maps": ["zz:reps=1,scale=0.25"], "budget": 500}


@pytest.fixture(scope="module")
def board():
    return fmscreen.design(WIDE[:160], BOARD[:160], 4, terms=4)


def test_a_board_among_idle_columns_is_found_and_the_figures_hold_on_new_rows(board):
    pick, held = board.recommended, board.split.held_out
    known, new = board.prepare(pick.name, np.delete(WIDE[:160], held, 0)), WIDE[160:]
    svc = SVC(kernel="precomputed", C=pick.confirmation.C)
    svc.fit(pick.feature_map.kernel(known), np.delete(BOARD[:160], held))

    def accuracy(rows, labels):
        return svc.score(pick.feature_map.kernel(board.prepare(pick.name, rows), known), labels)

    assert board.accuracy.estimate == pytest.approx(accuracy(WIDE[held], BOARD[held]))
    assert accuracy(new, BOARD[160:]) > 0.85 and board.accuracy.low < accuracy(new, BOARD[160:])
    assert board.advantage.rivals["RBF SVM"] < 0.7
    assert all(r.score == r.holdout.score and r.pairs[0].chance is None for r in board)


def test_the_front_falls_in_cost_as_it_rises_in_loss(board):
    costs = [next(r for r in board if r.name == name).cost.order for name in board.design.losses]
    assert costs == sorted(set(costs), reverse=True) and board.picked == next(
        iter(board.design.losses)
    )
    assert [*board.design.losses.values()] == sorted(board.design.losses.values())
    assert board.design.spent <= board.design.budget


def test_a_saved_design_is_rebuilt_verified_reported_and_exported(board):
    opened = fmscreen.Ranking.from_json(board.to_json())
    assert opened == board and fmscreen.verify(opened, WIDE[:160], BOARD[:160])
    rows = opened.prepare(board.picked, WIDE[:3])
    circuit = opened.pick.feature_map.export("qiskit")
    states = np.array(
        [Statevector(circuit.assign_parameters(circuit_row(circuit, r))) for r in rows]
    )
    expected = board.pick.feature_map.kernel(rows)
    np.testing.assert_allclose(np.abs(states @ states.conj().T) ** 2, expected, atol=1e-9)
    page = report.page(board, top=1)
    assert "tested on" in page and "cross-valid" not in page


def circuit_row(circuit, row):
    return {parameter: row[parameter.index] for parameter in circuit.parameters}


@pytest.fixture(scope="module")
def small():
    return fmscreen.design(X, Y, **QUICK, n_jobs=1)


@pytest.mark.parametrize(
    "tamper",
    [
        lambda saved: saved["candidates"][0].update(chance=0.5),
        lambda saved: saved["candidates"][0]["confirmation"].update(accuracy=0.123),
        lambda saved: saved["candidates"][0]["circuit"].update(gates=[]),
        lambda saved: saved["accuracy"].update(low=0.99),
        lambda saved: saved["design"]["limits"].update(qubits=1),
        lambda saved: saved.update(learned=not saved["learned"]),
        lambda saved: saved.update(design=None),
    ],
)
def test_verify_catches_a_changed_claim(small, tamper):
    tamper(saved := copy.deepcopy(small.to_dict()))
    assert not fmscreen.verify(saved, X, Y)


def test_the_search_never_sees_the_held_out_rows(small):
    rows, held = np.array(X), small.split.held_out
    rows[held] = RNG.normal(size=(len(held), 3))
    other = fmscreen.design(rows, Y, **QUICK)
    assert other.design == small.design and other.accuracy != small.accuracy
    assert {r.name: r.circuit for r in other} == {r.name: r.circuit for r in small}


def test_on_shuffled_labels_nothing_is_learned():
    """benchmarks/designing.py counts this over many more draws."""
    for seed in range(4):
        ranking = fmscreen.design(X, np.random.default_rng(seed).permutation(Y), **QUICK)
        assert ranking.recommended is None and not ranking.kept
        assert ranking.advantage.verdict != "quantum" and "Nothing was learned" in ranking.notes[0]


def test_a_map_gets_no_chance_level_or_qsvm_on_the_labels_that_made_it(small):
    pick = fmscreen.Ranking.from_json(small.to_json()).pick
    maps, rows = [pick.feature_map, "zz"], small.prepare(pick.name, X)
    ranking = fmscreen.screen(maps, rows, Y, confirm=2, holdout=0.3, random_state=1)
    seen, fresh = sorted(ranking, key=lambda result: result.name == "zz")
    assert (seen.chance, seen.verdict, seen.holdout, seen.confirmation) == (
        None,
        "unproven",
        None,
        None,
    )
    assert fresh.holdout and fresh.confirmation and fmscreen.verify(ranking, rows, Y, maps)
    assert fmscreen.min_accuracy(pick.feature_map, rows, Y).chance is None
    assert fmscreen.min_accuracy(pick.feature_map, rows[1:], Y[1:][::-1]).chance
    with pytest.raises(fmscreen.InputError, match="was trained on these labels"):
        fmscreen.design(X, Y, maps=pick.feature_map, random_state=1)


@pytest.mark.parametrize(
    "limits",
    [
        {"qubits": 2, "two_qubit_gates": 0},
        {"qubits": 3, "depth": 3},
        {"qubits": 3, "coupling": CouplingMap([(0, 2), (2, 0), (2, 1), (2, 5)])},
    ],
)
def test_every_map_keeps_the_limits(limits):
    rows = WIDE[:60, :6]
    ranking = fmscreen.design(rows, rows.sum(axis=1) > 3, budget=900, **limits)
    for result in ranking:
        circuit = result.feature_map.export("qiskit")
        idle = len(circuit) - len(result.circuit.gates)  # two RZs that cancel, if a column is idle
        assert idle in (0, 2) and circuit.depth() - idle <= limits.get("depth", 99)
        assert circuit.num_qubits <= limits["qubits"]
        joined = [{circuit.find_bit(q).index for q in one.qubits} for one in circuit]
        joined = [qubits for qubits in joined if len(qubits) > 1]
        assert len(joined) <= limits.get("two_qubit_gates", 99)
        assert "coupling" not in limits or all(one in ({0, 2}, {1, 2}) for one in joined)


def test_threads_and_a_resumed_run_change_nothing(small, tmp_path, monkeypatch):
    path = tmp_path / "resume.jsonl"
    assert fmscreen.design(X, Y, **QUICK, n_jobs=2, resume=path) == small
    lines = path.read_bytes().splitlines(keepends=True)
    fitted = sum(b'"fitted"' in line for line in lines)
    path.write_bytes(b"".join(lines[: 1 + fitted // 2]) + lines[-1][:30])  # as a kill leaves it
    calls, fit = [], workshop.fit
    monkeypatch.setattr(workshop, "fit", lambda *order: calls.append(1) or fit(*order))
    assert fmscreen.design(X, Y, **QUICK, resume=path) == small
    assert len(calls) == fitted - fitted // 2


def interrupt_at(budget):
    def progress(spent, whole):
        if budget < spent < whole:
            raise KeyboardInterrupt

    return progress


def test_ctrl_c_gives_the_best_so_far():
    ranking = fmscreen.design(X, Y, **QUICK, progress=interrupt_at(100))
    assert ranking.design.stopped and 100 < ranking.design.spent < 400
    assert "interrupted" in " ".join(ranking.cautions) and fmscreen.verify(ranking, X, Y)


def test_weights_groups_classes_and_a_scorer_verify():
    y, given = (X[:, 0] > 0) + 1 * (X[:, 1] > 0.5), {"groups": np.arange(80) // 2}
    given["sample_weight"] = RNG.uniform(0.5, 2, 80)
    ranking = fmscreen.design(X, y, **QUICK, **given, scorer="balanced", designer="random")
    assert ranking.accuracy.measure == "balanced accuracy"
    assert fmscreen.verify(ranking, X, y, **given)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"holdout": 0}, "only rows that the search never saw"),
        ({"qubits": 13}, "at most 12"),
        ({"budget": 5}, "100 or more"),
        ({"coupling": [(0, 0)]}, "two different qubits"),
        ({"threshold": 0.8}, "an option of `screen`"),
        ({"designer": "stagd"}, "Did you mean 'staged'"),
        ({"maps": "amplitude"}, "Cannot start from 'amplitude'"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(fmscreen.InputError, match=cause):
        fmscreen.design(X, Y, **options)


def designer_of(propose):
    return type("Mine", (fmscreen.Designer,), {"propose": lambda _, brief: propose(brief)})()


def one_turn(brief, column=0, **fields):
    circuit = Circuit(1)
    circuit.rotate("Y", [0], Angle.inputs(column + 1)[column])
    return Sketch("turn", circuit, brief.preparations[0], **{"steps": 2} | fields)


@pytest.mark.parametrize(
    ("propose", "check", "cause"),
    [
        (lambda brief: [one_turn(brief)], "shapes", "must yield lists"),
        (lambda brief: (yield one_turn(brief)), "shapes", "lists of fmscreen.Sketch"),
        (lambda brief: (yield [one_turn(brief, 7)]), "shapes", "reads 8 inputs"),
        (lambda brief: (yield [one_turn(brief, mix=np.eye(9))]), "shapes", "a row for each"),
        (lambda brief: (yield [one_turn(brief, steps=0)]), "shapes", "no sketch trained"),
        (lambda b: (yield [one_turn(b, amplitude=1 + RNG.random())]), "seeding", "brief.rng"),
        (lambda brief: (yield [one_turn(brief, 2)]), "extremes", "reads 3 inputs"),
    ],
)
def test_the_kit_names_a_designers_fault(propose, check, cause):
    (finding,) = check_designer(designer_of(propose))
    assert finding.check == check and cause in finding.message


def test_a_designer_that_never_ends_is_stopped_at_the_budget():
    def endless(brief):
        while True:
            yield [replace(one_turn(brief), circuit=Circuit(9))]

    assert fmscreen.design(X, Y, **QUICK, designer=designer_of(endless)).design.spent == 500


def test_the_optuna_example_keeps_the_contract(capsys):
    defined = runpy.run_path(str(ROOT / "examples/optuna_designer.py"), run_name="__main__")
    assert capsys.readouterr().out.startswith("Use trial")
    assert check_designer(defined["OptunaDesigner"](trials=8)) == []


def test_the_estimator_refits_on_every_row_and_is_stored_whole(tmp_path):
    y = np.array(["only one", *Y[1:]])  # a class that no hold-out could test
    model = clone(DesignedSVC(**QUICK)).fit(X, y)
    assert model.result_.name == "refit" and model.result_.score is None
    assert model.ranking_.accuracy.rows == 20 and len(model.classes_) == 3
    new = RNG.normal(size=(300, 3))
    assert model.score(new, np.where(new[:, 0] * new[:, 1] + new[:, 2] / 2 > 0, "a", "b")) > 0.8
    model.save(tmp_path / "model.json")
    for opened in fmscreen.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert type(opened) is DesignedSVC and opened.result_.cost == model.result_.cost
        np.testing.assert_allclose(opened.predict_proba(new), model.predict_proba(new))


def test_the_estimator_warns_where_nothing_is_learned():
    with pytest.warns(UserWarning, match="Nothing was learned"):
        model = DesignedSVC(**QUICK, refit=False).fit(X, np.arange(80) % 2)
    assert model.result_.name == model.ranking_.picked


def test_the_command_designs_and_the_others_take_its_result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv()
    command = "design data.csv --qubits 3 --budget 500 --coupling 0-1,1-2 -m angle"
    shown = run(command).stdout
    assert "The front of accuracy against cost" in shown and "--output design.json" in shown
    run(f"{command} -o design.json")
    saved = json.loads((tmp_path / "design.json").read_text())
    assert saved["design"]["limits"]["coupling"] == [[0, 1], [1, 2]]
    assert "holds" in run("verify design.json data.csv").stdout
    assert "def preprocess" in run("export design.json").stdout
    assert len(run("predict design.json data.csv").stdout.splitlines()) == 61
    assert "two different qubits" in refusal("design data.csv --coupling 0-1-2")
    monkeypatch.setattr("fmscreen.cli.progress.Bar.show", staticmethod(interrupt_at(100)))
    assert "search was interrupted" in run(command, 130).stdout
