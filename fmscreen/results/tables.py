"""A ranking as flat rows."""

from typing import TYPE_CHECKING

from fmscreen._base.plain import Json
from fmscreen.results.records import Result
from fmscreen.results.view import Ranked

if TYPE_CHECKING:
    import pandas as pd

RESULT_FIELDS = ("name", "verdict", "score", "r_min", "exact", "chance", "axes_evaluated")
CERTIFICATE_FIELDS = ("axis", "threshold", "sign", "epsilon", "correct", "margin")
OBSERVABLE_FIELDS = ("correct", "margin")
HOLDOUT_FIELDS = ("score", "accuracy", "lower_bound")
CONFIRMATION_FIELDS = ("accuracy", "std", "C", "ridge", "alignment")


def rows(ranking: Ranked) -> list[Json]:
    """One flat row for each candidate, best first, all with the same keys.

    Columns for terms, pairs of classes, shots, the hold-out and confirmation appear if it had them.
    """
    paired = any(len(result.pairs) > 1 for result in ranking)
    measured = any(result.certificate and result.certificate.delta for result in ranking)
    held_out = any(result.holdout for result in ranking)
    recommended, confirmed = ranking.recommended, ranking.best_confirmed
    prepared = any(result.prepare for result in ranking)
    projected = any(result.confirmation and result.confirmation.gamma for result in ranking)
    measures = dict.fromkeys(name for result in ranking for name in result.measures)
    tied = {result.name for result in ranking.tied}

    def row(rank: int, result: Result) -> Json:
        cells = {"rank": rank, **_fields(result, RESULT_FIELDS)}
        cells |= _fields(result.certificate, CERTIFICATE_FIELDS + ("delta",) * measured)
        if ranking.options.terms > 1:
            cells["terms"] = result.observable and len(result.observable.terms)
            cells |= _fields(result.observable, OBSERVABLE_FIELDS, "observable_")
        if ranking.options.certify:
            cells |= _fields(result.measured, ("verdict", "score", "chance"), "measured_")
        if paired:
            worst = result.worst_pair
            cells["worst_pair"] = worst and " vs ".join(map(str, worst.classes))
            cells["worst_pair_score"] = worst and worst.score
        if held_out:
            cells |= _fields(result.holdout, HOLDOUT_FIELDS, "holdout_")
        if confirmed and confirmed.confirmation:
            names = CONFIRMATION_FIELDS + ("holdout_accuracy",) * held_out
            if confirmed.confirmation.score is not None:
                names += ("score", "holdout_score")[: 1 + held_out]
            cells |= _fields(result.confirmation, names, "qsvm_")
            cells["recommended"] = result is recommended
        cells |= _fields(
            result, ("n_qubits", "sampler", "max_weight", "error", *["prepare"] * prepared)
        )
        cells |= _fields(result.cost, ("depth", "two_qubit_gates"))
        if confirmed:
            cells["tied"] = result.name in tied
            cells |= _fields(result.confirmation, ("kernel", "gamma") * projected, "qsvm_")
        return cells | {f"measure_{name}": result.measures.get(name) for name in measures}

    return [row(rank, result) for rank, result in enumerate(ranking, 1)]


def frame(ranking: Ranked) -> pd.DataFrame:
    """`rows` as a pandas DataFrame."""
    import pandas as pd

    return pd.DataFrame(rows(ranking))


def _fields(record: object, names: tuple[str, ...], prefix: str = "") -> Json:
    return {prefix + name: None if record is None else getattr(record, name) for name in names}
