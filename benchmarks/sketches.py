"""A designer's two jobs at 6 qubits and 240 rows: scoring fresh circuits, and a training step."""

import importlib.util
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import peers
import pennylane as qml
from sklearn.svm import SVC
from timing import best_seconds, make_data, report

import fmscreen
from fmscreen import Angle, Circuit, Freedom, Limits, Settings, Sketch
from fmscreen.designing.fitting import Trainer
from fmscreen.designing.material import Material
from fmscreen.designing.workshop import Workshop
from fmscreen.run.split_data import SplitData

N_QUBITS = 6
type Drawn = list[tuple[str, list[int], int, float]]  # a gate, its qubits, a feature and a factor


def drawn(rng: np.random.Generator, layers: int) -> Drawn:
    """In each layer a random rotation on every qubit, and three random entanglers."""
    gates: Drawn = []
    for layer in range(layers):
        for qubit in range(N_QUBITS):
            axis = rng.choice([*"XYZ"] if layer else [*"XY"])
            gates.append((f"R{axis}", [qubit], int(rng.integers(N_QUBITS)), rng.uniform(0.2, 1.5)))
        for pair in rng.permutation(N_QUBITS).reshape(-1, 2).tolist():
            gates.append((str(rng.choice(["CZ", "CNOT"])), pair, 0, 0.0))
    return gates


def glance_at(circuits: list[Drawn], material: Material) -> None:
    sketches = []
    for gates in circuits:
        circuit, x = Circuit(N_QUBITS), Angle.inputs(N_QUBITS)
        for name, qubits, feature, factor in gates:
            if factor:
                circuit.rotate(name[1], qubits, x[feature] * factor)
            else:
                (circuit.cz if name == "CZ" else circuit.cx)(*qubits)
        sketches.append(Sketch("", circuit, None))
    assert all(Workshop(material, Limits(), len(sketches)).score(sketches))


def fit_with_lightning(circuits: list[Drawn], X: np.ndarray, y: np.ndarray) -> None:
    for gates in circuits:
        ready = [(name, qubits, X[:, at] * by if by else None) for name, qubits, at, by in gates]
        states = peers.lightning_states(ready, X)
        overlaps = states.conj() @ states.T
        SVC(kernel="precomputed").fit(overlaps.real**2 + overlaps.imag**2, y)


def embedding(x: Any, w: Any) -> None:
    """Hubregtsen's trainable embedding, as sQUlearn has it: 2 layers and 24 weights."""
    for qubit in range(N_QUBITS):
        qml.Hadamard(qubit)
    for layer in range(2):
        for qubit in range(N_QUBITS):
            qml.RZ(x[..., qubit], qubit)
            qml.RY(w[12 * layer + qubit], qubit)
        for qubit in range(N_QUBITS):
            qml.CRZ(w[12 * layer + 6 + qubit], [qubit, (qubit + 1) % N_QUBITS])


def pennylane_steps(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> Iterator[tuple[str, Callable]]:
    """The gradient of the kernel's alignment, by backpropagation through broadcast states."""

    @qml.qnode(qml.device("default.qubit", wires=N_QUBITS))
    def states(x: Any, w: Any) -> Any:
        embedding(x, w)
        return qml.state()

    def alignment(w: Any, X: Any, targets: Any) -> Any:
        found = states(X, w)
        overlaps = qml.math.conj(found) @ qml.math.T(found)
        kernel = qml.math.real(overlaps) ** 2 + qml.math.imag(overlaps) ** 2
        return (kernel * targets).sum() / (kernel * kernel).sum() ** 0.5

    targets = np.outer(2.0 * y - 1, 2.0 * y - 1)
    yield "autograd", lambda: qml.grad(alignment)(qml.numpy.array(w), X, targets)
    if importlib.util.find_spec("torch"):
        import torch

        tensors = torch.tensor(X), torch.tensor(targets)
        yield "Torch", lambda: alignment(torch.tensor(w, requires_grad=True), *tensors).backward()
    if importlib.util.find_spec("jax"):
        import jax

        # PennyLane 0.45 calls this, which the latest JAX has dropped.
        jax.core.is_concrete = lambda value: not isinstance(value, jax.core.Tracer)
        jax.config.update("jax_enable_x64", True)
        step = jax.jit(jax.value_and_grad(alignment))
        step(w, X, targets)
        yield "JAX, once compiled", lambda: step(w, X, targets)[1].block_until_ready()


def squlearn_step(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> Callable[[], object]:
    """One value of its alignment loss. A gradient by its optimisers takes two of them or more."""
    from squlearn import Executor
    from squlearn.encoding_circuit import HubregtsenEncodingCircuit
    from squlearn.kernel import FidelityKernel
    from squlearn.kernel.loss import TargetAlignment

    circuit, loss = HubregtsenEncodingCircuit(N_QUBITS, num_layers=2), TargetAlignment()
    loss.set_quantum_kernel(FidelityKernel(circuit, Executor("pennylane"), initial_parameters=w))
    calls = iter(range(1 << 30))  # other weights each time, or it would read its cache
    return lambda: loss.compute(w + 1e-3 * next(calls), X, labels=2 * y - 1)


def run(quick: bool) -> None:
    (X, y), rng = make_data(40 if quick else 240, N_QUBITS, seed=5), np.random.default_rng(0)
    material = Material(SplitData(X, y, Settings()), None, False, 0)
    for layers in 2, 4, 8:
        circuits = [drawn(rng, layers) for _ in range(2 if quick else 20)]
        ours, peer = best_seconds(
            lambda circuits=circuits: glance_at(circuits, material),
            lambda circuits=circuits: fit_with_lightning(circuits, X, y),
        )
        count = len(circuits)
        job = f"a fresh circuit of {len(circuits[0])} gates / Lightning, Gram, SVC"
        report(job, ours / count, peer / count, f"{count / ours:.0f} a second")

    w = rng.uniform(-1, 1, 24)
    circuit = fmscreen.feature_map(embedding, weights=w).trainable(N_QUBITS).circuit
    sketch = Sketch("", circuit, None, weights=w, freedom=Freedom(weights=1.5))
    training = Trainer(sketch, X, material.labels)

    def step() -> None:  # about as far from the last as the steps of a training are
        training.loss(rng.normal(0, 0.03, training.size))
        training.slopes()

    rivals = [(f"PennyLane with {name}", job) for name, job in pennylane_steps(X, y, w)]
    if importlib.util.find_spec("squlearn"):
        rivals.append(("one loss of sQUlearn's", squlearn_step(X, y, w)))
    for name, job in rivals:
        report(f"a training step / {name}", *best_seconds(step, job))
