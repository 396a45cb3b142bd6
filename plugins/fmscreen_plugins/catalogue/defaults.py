"""The maps that are screened when none are named."""

SCALES = (0.1, 0.25, 0.5, 1)
CIRCUITS = (
    "angle:rotation=Y",
    "z:reps=1",
    "z:reps=2",
    *(
        f"zz:reps={reps},entanglement={e}"
        for reps in (1, 2)
        for e in ("linear", "circular", "full")
    ),
    *(f"pauli:paulis={p},reps={r},entanglement=linear" for p in ("Y+YY", "Z+XX") for r in (1, 2)),
    *(f"iqp:reps={reps},entanglement={e}" for reps in (1, 2) for e in ("linear", "full")),
    *(f"efficient:reps={r},entanglement={e}" for r in (1, 2) for e in ("linear", "circular")),
    *(f"reupload:reps={reps},entanglement={e}" for reps in (2, 3) for e in ("linear", "circular")),
)
DEFAULTS = (*(f"{circuit},scale={scale}" for circuit in CIRCUITS for scale in SCALES), "amplitude")
