"""The rows and the code that the stored files were made with. Pickles name this module."""

import numpy as np

import fmscreen

ROWS = np.arange(60.0)
X = np.column_stack([np.sin(ROWS * 1.7), np.cos(ROWS * 0.6), ROWS * 7 % 11])
Y = np.array(["a", "b", "c"])[(X[:, 0] > 0) * 1 + (X[:, 1] > 0.3)]
ANGLES = (X + 1) / [1, 1, 4]
TABLE = [[a, None if c == 3 else b, "uvw"[int(c) % 3]] for a, b, c in X.tolist()]


class Chain(fmscreen.CircuitMap):
    """Keeps its circuit, so that a pickle holds gates, angles and whatever was compiled."""

    def __init__(self):
        self.kept = fmscreen.Circuit(3)
        for qubit, x in enumerate(fmscreen.Angle.inputs(3)):
            self.kept.rotate("Y", [qubit], np.sin(x) + x / 2)
            self.kept.phase([qubit], x)
        self.kept.cx(0, 1)

    def circuit(self, n_features):
        return self.kept


class Picky(fmscreen.StateMap):
    """Fails on as few rows as are held out."""

    def n_qubits(self, X):
        return 1

    def prepare(self, X):
        if len(X) < 20:
            raise RuntimeError("too few rows")
        return np.column_stack([np.cos(X[:, 0] / 2), np.sin(X[:, 0] / 2)])


class Costly(fmscreen.Scorer):
    def weights(self, task):
        return task.weights * np.where(task.positive, 2.0, 1.0)


def layers(x, w):
    import pennylane as qml

    for wire, angle in zip("cab", x * w, strict=True):
        qml.RY(angle, wire)
    qml.CNOT(["a", "c"])
