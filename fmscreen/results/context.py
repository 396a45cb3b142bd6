"""What a ranking says of the rows that it was made on."""

from dataclasses import dataclass, field

from fmscreen._base.arrays import Floats
from fmscreen.data import Preprocessor, ReadOptions, Table
from fmscreen.data.labels import Label, Task
from fmscreen.search.scoring import CheckedScorer


@dataclass(frozen=True)
class DataSummary:
    """All the rows but for `test` rows. The command line adds how it read them."""

    rows: int
    features: list[str]
    classes: list[Label]
    digest: str  # SHA-256 of the values and labels
    weights_digest: str | None
    source: str | None = None
    target: str | None = None
    read: ReadOptions | None = None
    notes: list[str] = field(default_factory=list)
    groups_digest: str | None = None  # of which rows were given the same group


@dataclass(frozen=True)
class Split:
    training_rows: int
    holdout_rows: int
    held_out: list[int]  # their indices; none where test rows were given apart
    test_digest: str | None = None  # of those rows, their labels and their groups


@dataclass(frozen=True)
class Preprocessing:
    """One way of preparing the table, and the names of the maps that it served."""

    description: str
    maps: list[str]
    preprocessor: Preprocessor


@dataclass(frozen=True, eq=False)
class Training:
    """The rows screened, before any preprocessing, for plots. JSON does not hold them."""

    X: Floats | Table
    tasks: list[Task]
    scorer: CheckedScorer
