"""Any Qiskit SamplerV2 or BackendV2."""

import contextlib
import functools
import itertools
import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, transpile
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.primitives import BackendSamplerV2, StatevectorSampler
from qiskit.providers import BackendV2, JobError
from qiskit.providers.basic_provider import BasicSimulator
from qiskit.transpiler import Target

import fmscreen
from fmscreen import Cost, FeatureMap, Floats, InputError
from fmscreen.shots import Experiment, Run
from fmscreen_plugins.devices.common import require_width
from fmscreen_plugins.devices.qiskit_circuits import Preparation, preparations
from fmscreen_plugins.devices.qiskit_samplers import (
    noise_in,
    require_independent_shots,
    within_bounds,
)
from fmscreen_plugins.frameworks import comes_from
from fmscreen_plugins.frameworks.internals import lent
from fmscreen_plugins.qiskit import internals

# RZ and then RY by these angles turn a Pauli's axis into Z.
_TURNS = {"X": (0.0, -math.pi / 2), "Y": (-math.pi / 2, -math.pi / 2), "Z": (0.0, 0.0)}
# Aer seeds a noisy shot with seed + 2113 * circuit + shot: past that, circuits would share noise.
_AER_NOISY_SHOTS = 2048
_AER_SEED_BITS = 24  # so jobs, too, are kept apart


class Transpiled(NamedTuple):
    """A transpiled circuit with its measurements, and the numbers that it takes."""

    circuit: QuantumCircuit
    order: list[int]  # each parameter's place in a row's angles followed by a setting's
    layout: list[int]  # the physical qubit that is read for each of the map's


class QiskitDevice(fmscreen.Device):
    def __init__(self, target: Any) -> None:
        self.target = target
        self.backend: Any = backend_of(target)
        self.name = str(getattr(self.backend, "name", None) or type(target).__name__)
        self.max_circuits = getattr(self.backend, "max_circuits", None)
        configuration = getattr(self.backend, "configuration", None)
        self.max_shots = getattr(configuration and configuration(), "max_shots", None) or None
        self.on_aer = any(comes_from(self.backend, *kind) for kind in _AER_BACKENDS)
        self.paid = not (self.on_aer or _is_simulator(target) or _is_simulator(self.backend))
        self.run_noise = noise_in(getattr(target, "options", None))
        if self.on_aer and self._noisy():
            self.max_shots = min(self.max_shots or _AER_NOISY_SHOTS, _AER_NOISY_SHOTS)
        own = getattr(target, "default_shots", None)
        own = own or getattr(getattr(target, "options", None), "default_shots", None)
        if isinstance(own, int):
            self.default_shots = own

    def _noisy(self) -> bool:
        fake = not comes_from(self.backend, *_AER_BACKENDS[0])
        return bool(fake or self.run_noise or self.backend.options.noise_model)

    def may_pass(self, error: Exception) -> bool:
        return super().may_pass(error) and not comes_from(error, "qiskit_aer", "AerError")

    def load(self, fmap: FeatureMap, X: Floats) -> Experiment:
        parts = self._preparations(fmap, X)
        return self._experiment(parts, [self._compile(fmap, part) for part in parts])

    def _preparations(self, fmap: FeatureMap, X: Floats) -> list[Preparation]:
        require_independent_shots(getattr(self.target, "options", None))
        if internals.is_exact(self.target):
            raise InputError(
                f"{self.name} without `shots` gives exact probabilities, and takes no shots. Make "
                f"it as {self.name}(shots=...), or pass another sampler."
            )
        # A state vector has no room for the idle qubits of a routed circuit.
        return list(preparations(fmap, X, compact=isinstance(self.target, StatevectorSampler)))

    def _experiment(self, parts: list[Preparation], programs: list[Transpiled]) -> Experiment:
        rows = {  # each row's program and angles
            row: (index, angles)
            for index, part in enumerate(parts)
            for row, angles in zip(part.rows, part.table, strict=True)
        }
        details = {"depth": max(program.circuit.depth() for program in programs)}
        if all(program.layout == programs[0].layout for program in programs):
            details["layout"] = programs[0].layout
        sample = functools.partial(self._sample, programs, rows)
        costs = [_cost(one.circuit) for one in programs if self._has_own_gates()]
        cost = max(costs, key=lambda one: one.order, default=None)
        return Experiment(len(programs[0].layout), sample, details, cost=cost)

    def _has_own_gates(self) -> bool:
        return self.backend is not None and (self.paid or self.backend.coupling_map is not None)

    def _compile(self, fmap: FeatureMap, part: Preparation) -> Transpiled:
        """Measuring before transpiling lets the transpiler carry each qubit to its bit."""
        prepare, qubits, routed = part.circuit, part.qubits, part.routed
        turns = ParameterVector("basis_turn", 2 * len(qubits))
        whole, bits = prepare.copy(), ClassicalRegister(len(qubits), "bits")
        whole.add_register(bits)
        for place, qubit in enumerate(qubits):
            whole.rz(turns[2 * place], qubit)
            whole.ry(turns[2 * place + 1], qubit)
        whole.measure(qubits, bits)
        made = transpile(whole, seed_transpiler=0, **self._transpiling(fmap, whole, routed))
        places = {p: place for place, p in enumerate([*prepare.parameters, *turns])}
        read = {op.clbits[0]: op.qubits[0] for op in made.data if op.name == "measure"}
        layout = [made.find_bit(read[bit]).index for bit in bits]
        return Transpiled(made, [places[parameter] for parameter in made.parameters], layout)

    def _transpiling(self, fmap: FeatureMap, whole: QuantumCircuit, routed: bool) -> dict[str, Any]:
        """Gates are merged only for a real layout: a simulator's noise attaches to them by name."""
        backend, standard = self.backend, set(get_standard_gate_name_mapping())
        if backend is None:
            return {"basis_gates": sorted(standard), "optimization_level": 0}
        if backend.coupling_map is None:
            if self.on_aer:  # its stated width is only a guess from the memory
                names = set(backend.operation_names) & (standard | set(whole.count_ops()))
                if self.run_noise:
                    names &= {*self.run_noise.basis_gates, "measure", "reset"} | names - standard
                return {"target": _any_width(backend.target, names), "optimization_level": 0}
            require_width(fmap, whole.num_qubits, self.name, backend.num_qubits)
            return {"backend": backend, "optimization_level": 0}
        require_width(fmap, whole.num_qubits, self.name, backend.num_qubits)
        if routed:
            layout = list(range(whole.num_qubits))
            return {"backend": backend, "optimization_level": 0, "initial_layout": layout}
        return {"backend": backend, "optimization_level": 2}

    def _sample(
        self,
        programs: list[Transpiled],
        rows: dict[int, tuple[int, Floats]],
        runs: Sequence[Run],
        shots: int,
        seed: int,
    ) -> list[np.ndarray] | str:
        pubs: list[tuple[Any, ...]] = []
        for index, alike in itertools.groupby(runs, lambda run: rows[run.row][0]):
            values = np.array([[*rows[row][1], *_angles(bases)] for row, bases in alike])
            circuit, order, _ = programs[index]
            if self.on_aer and any(op.is_controlled_gate() and op.params for op in circuit.data):
                # Aer's own binding silently gives CP, CRY and their kin the wrong angles.
                pubs += [(circuit.assign_parameters(one),) for one in values[:, order]]
            else:
                pubs.append((circuit, values[:, order]))
        return self._run(pubs, shots, seed)

    def _run(self, pubs: list[tuple[Any, ...]], shots: int, seed: int) -> list[np.ndarray] | str:
        with contextlib.ExitStack() as undo:
            sampler = self._seeded_sampler(seed, undo)
            job = sampler.run(within_bounds(sampler, pubs), shots=shots)
            for seconds in self.retry_waits if self.paid else ():
                try:
                    return bits_of(job.result())
                except JobError:
                    raise
                except Exception:  # it may well have run, and only the reply been lost
                    time.sleep(seconds)
            return bits_of(job.result())

    def _seeded_sampler(self, seed: int, undo: contextlib.ExitStack) -> Any:
        sampler = self.target
        if isinstance(sampler, BackendV2):
            sampler = BackendSamplerV2(backend=sampler)
        options = getattr(sampler, "options", None)
        options = getattr(options, "simulator", options)
        seed <<= _AER_SEED_BITS * self.on_aer
        if isinstance(sampler, StatevectorSampler):  # a number would restart for every circuit
            undo.enter_context(internals.seeded(sampler, np.random.default_rng(seed)))
        elif internals.keeps_a_seed(sampler):
            undo.enter_context(internals.seeded(sampler, seed))
        elif self.on_aer or hasattr(getattr(self.backend, "options", None), "seed_simulator"):
            known = isinstance(sampler, BackendSamplerV2) or comes_from(sampler, *_RUNTIME_SAMPLER)
            if known or hasattr(options, "seed_simulator"):
                undo.enter_context(lent(options, "seed_simulator", seed))
        return sampler


_RUNTIME_SAMPLER = ("qiskit_ibm_runtime", "SamplerV2")
_AER_BACKENDS = (
    ("qiskit_aer", "AerBackend"),
    ("qiskit_ibm_runtime", "FakeBackendV2"),
    ("qiskit", "GenericBackendV2"),
)


def bits_of(results: Any) -> list[np.ndarray]:
    """A sampler's reply, circuit by circuit."""
    arrays = (result.data.bits.to_bool_array("little") for result in results or ())
    return [bits for array in arrays for bits in (array if array.ndim == 3 else [array])]


def _cost(circuit: QuantumCircuit) -> Cost:
    gates = [op.qubits for op in circuit.data if not op.is_directive()]
    return Cost(len(set().union(*gates)), circuit.depth(), sum(len(on) > 1 for on in gates))


def _is_simulator(target: object) -> bool:
    return isinstance(target, StatevectorSampler | BasicSimulator)


def backend_of(target: Any) -> BackendV2 | None:
    """Samplers keep their backend as a property, a method, or (Aer's) privately."""
    if isinstance(target, BackendV2):
        return target
    backend = getattr(target, "backend", None) or internals.aer_backend(target)
    backend = backend() if callable(backend) else backend
    return backend if isinstance(backend, BackendV2) else None


def _any_width(target: Target, names: set[str]) -> Target:
    wide = Target(num_qubits=None)
    for name in sorted(names):
        wide.add_instruction(target.operation_from_name(name), name=name)
    return wide


@functools.lru_cache(256)
def _angles(bases: str) -> list[float]:
    return [angle for basis in bases for angle in _TURNS[basis]]
