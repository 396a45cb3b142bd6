"""A designer that lets Optuna choose each circuit. The host still trains, scores and judges them.

python examples/optuna_designer.py, or fmscreen design DATA --plugin THIS_FILE --designer optuna
"""

import numpy as np
import optuna

import fmscreen
from fmscreen import Angle, Circuit, Freedom, Sketch


class OptunaDesigner(fmscreen.Designer):
    """Layers of rotations and CZ gates, on the features that a TPE study picks."""

    def __init__(self, trials: int = 60) -> None:
        self.trials = trials

    def propose(self, brief: fmscreen.Brief) -> fmscreen.Sketches:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=int(brief.rng.integers(2**31)))
        study = optuna.create_study(sampler=sampler)
        for _ in range(self.trials):
            trial = study.ask()
            (scored,) = yield [sketch_of(trial, brief)]
            if scored:
                study.tell(trial, scored.loss)
            else:  # it was over a limit
                study.tell(trial, state=optuna.trial.TrialState.FAIL)


def sketch_of(trial: optuna.Trial, brief: fmscreen.Brief) -> Sketch:
    prepare, limits = brief.preparations[0], brief.limits
    X, scales = brief.rows(prepare), brief.scales(prepare)
    n_qubits = trial.suggest_int("qubits", 1, limits.qubits)
    mix = np.zeros((X.shape[1], n_qubits))
    for qubit in range(n_qubits):
        feature = trial.suggest_categorical(f"feature {qubit}", range(X.shape[1]))
        mix[feature, qubit] = scales[feature] / 2
    circuit, channels = Circuit(n_qubits), Angle.inputs(n_qubits)
    for layer in range(trial.suggest_int("layers", 1, 3)):
        for qubit in range(n_qubits - 1) if layer else ():
            circuit.cz(qubit, qubit + 1)
        axis = trial.suggest_categorical(f"axis {layer}", ["X", "Y"])
        for qubit, channel in enumerate(channels):
            circuit.rotate(axis, [qubit], channel)
    name, freedom = f"trial {trial.number}", Freedom(bandwidth=1.0)
    return Sketch(name, circuit, prepare, mix=mix, centre=X.mean(axis=0), freedom=freedom, steps=6)


@fmscreen.hookimpl
def fmscreen_designers(register: fmscreen.Register) -> None:
    register("optuna", OptunaDesigner)


if __name__ == "__main__":
    from sklearn.datasets import make_moons

    X, y = make_moons(160, noise=0.15, random_state=0)
    ranking = fmscreen.design(X, y, qubits=3, maps=["angle"], designer=OptunaDesigner(trials=25))
    print(*ranking.notes[:3], sep="\n")
