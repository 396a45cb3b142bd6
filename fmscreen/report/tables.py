"""A ranking as flat rows."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from fmscreen.ranking import Ranking
    from fmscreen.results import Result

RESULT_FIELDS = ("name", "verdict", "score", "r_min", "exact", "chance", "axes_evaluated")
CERTIFICATE_FIELDS = ("axis", "threshold", "sign", "epsilon", "correct", "margin")


def rows(ranking: "Ranking") -> list[dict[str, Any]]:
    """One flat row for each candidate, best first, all with the same keys."""
    return [_row(rank, result) for rank, result in enumerate(ranking, 1)]


def frame(ranking: "Ranking") -> "pd.DataFrame":
    """`rows` as a pandas DataFrame."""
    import pandas as pd

    return pd.DataFrame(rows(ranking))


def _row(rank: int, result: "Result") -> dict[str, Any]:
    return {
        "rank": rank,
        **{key: getattr(result, key) for key in RESULT_FIELDS},
        **{key: getattr(result.certificate, key, None) for key in CERTIFICATE_FIELDS},
        "error": result.error,
    }
