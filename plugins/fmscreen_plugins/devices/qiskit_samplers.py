"""What a Qiskit sampler's own options and limits mean for its jobs."""

from typing import Any

from fmscreen import InputError
from fmscreen_plugins.frameworks import comes_from


def within_bounds(sampler: Any, pubs: list[tuple[Any, ...]]) -> list[Any]:
    """IBM's processors take an `rzz` only from 0 to pi/2, so other angles are folded into that."""
    if not any(
        comes_from(sampler, "qiskit_ibm_runtime", kind) for kind in ("Sampler", "SamplerV2")
    ):
        return pubs
    from qiskit_ibm_runtime.transpiler.passes import FoldRzzAngle
    from qiskit_ibm_runtime.transpiler.passes.basis.fold_rzz_angle import convert_to_rzz_valid_pub

    bounded = sampler.backend().coupling_map is not None
    return [
        convert_to_rzz_valid_pub(sampler, (FoldRzzAngle()(circuit), *values))
        if bounded and "rzz" in circuit.count_ops()
        else (circuit, *values)
        for circuit, *values in pubs
    ]


def require_independent_shots(options: Any) -> None:
    """IBM's samplers have options under which the bound would not hold."""
    twirling, execution = (getattr(options, name, None) for name in ("twirling", "execution"))
    if any(getattr(twirling, f"enable_{part}", None) is True for part in ("gates", "measure")):
        raise InputError(
            "The sampler twirls, so whole blocks of shots share one random frame, and no bound for "
            "independent shots holds. Turn off options.twirling.enable_gates and enable_measure."
        )
    if getattr(execution, "init_qubits", None) is False:
        raise InputError(
            "The sampler does not reset its qubits, so each shot depends on the one before. Set "
            "options.execution.init_qubits to True."
        )
    if getattr(execution, "meas_type", None) in ("kerneled", "avg_kerneled"):
        raise InputError(
            "The sampler gives no bits. Set options.execution.meas_type to 'classified'."
        )


def noise_in(options: Any) -> Any:
    """A noise model that a sampler passes to each job, and that its backend knows nothing of."""
    simulated = getattr(getattr(options, "simulator", None), "noise_model", None)
    model = simulated or (getattr(options, "run_options", None) or {}).get("noise_model")
    if isinstance(model, dict):
        raise InputError("The sampler's noise model is a dict. Give it as an Aer NoiseModel.")
    return model or None
