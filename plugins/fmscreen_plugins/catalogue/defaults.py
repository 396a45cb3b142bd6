"""The maps that are screened when none are named. docs/quality.md says how they were chosen."""

LAYOUTS = ("linear", "circular", "full")
ROTATIONS = (0.25, 0.5, 1)
# A pair's angle is 2 (pi - x)(pi - y), which turns six times as fast as a plain rotation by x.
PAIRS = (0.05, 0.1, 0.25)


def _each(family: str, reps: tuple[int, ...], layouts: tuple[str, ...]) -> list[str]:
    return [f"{family}reps={r},entanglement={layout}" for r in reps for layout in layouts]


SCALED: list[tuple[list[str], tuple[float, ...]]] = [
    (["angle:rotation=Y"], (0.25, 0.5, 0.75, 1, 1.5)),
    (["z:reps=2", "z:reps=3"], (0.1, 0.25, 0.5)),
    (_each("zz:", (1, 2), ("linear", "circular")), PAIRS),
    (_each("zz:", (1, 2), ("full",)), (0.02, 0.05, 0.1)),
    # Qiskit's maps as most people use them, to compare with.
    (["z:reps=1", "z:reps=2", *_each("zz:", (2,), ("linear", "full"))], (1,)),
    (_each("pauli:paulis=Y+ZZ,", (1,), ("linear",)), PAIRS),
    (_each("pauli:paulis=Z+XX,", (2,), ("linear",)), PAIRS),
    (_each("pauli:paulis=Z+YY,", (2,), ("linear",)), PAIRS),
    (_each("iqp:", (1, 2), ("linear", "full")), ROTATIONS),
    # With one repetition and CZ gates, it has the same axes and kernel as z:reps=2.
    (_each("efficient:", (2, 3), LAYOUTS), ROTATIONS),
    (_each("efficient:gate=cx,", (1,), ("linear",)), ROTATIONS),
    (_each("efficient:gate=cx,", (2,), ("linear", "circular")), ROTATIONS),
    (_each("reupload:", (2, 3), LAYOUTS), ROTATIONS),
    # The only circuits here that take a wide table whole.
    (["parity:weight=3"], (0.125, 0.25, 0.5, 1, 1.5)),
]
DEFAULTS = (
    *(f"{c},scale={scale}" for circuits, scales in SCALED for c in circuits for scale in scales),
    "amplitude",
)
