"""The outcome of screening many candidates, and its saved forms."""

import json
import os
import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, overload

from fmscreen._base.arrays import Floats, as_rows, read_only
from fmscreen._base.errors import InputError
from fmscreen._base.files import write_whole
from fmscreen._base.plain import Json, from_plain, require_format, to_plain
from fmscreen._base.public import public
from fmscreen.data import Preprocessor, Table
from fmscreen.data.convert import TableLike
from fmscreen.host.host import default_host
from fmscreen.options import SavedOptions
from fmscreen.results import markup, tables
from fmscreen.results.context import DataSummary, Preprocessing, Split, Training
from fmscreen.results.decision import Accuracy, Advantage, Overlooked
from fmscreen.results.origin import DesignRun
from fmscreen.results.records import Baseline, Result, damaged
from fmscreen.search.scoring import CheckedScorer

if TYPE_CHECKING:
    import pandas


FORMAT = 1
REVISION = 3  # of the rules for columns, verdicts and SVMs, by which `verify` goes
# Before the key `balanced_svms`, format 1 had only this note to say so.
_BALANCED_NOTE = "The SVMs' accuracies are balanced between the classes, as the score is."


@dataclass(frozen=True)
class _SavedRanking:
    """The JSON, key by key."""

    format: int
    data: DataSummary
    recommended: str | None
    notes: list[str]
    baselines: list[Baseline]
    candidates: list[Result]
    options: SavedOptions
    split: Split | None
    preprocessing: list[Preprocessing]
    balanced_svms: bool | None = None
    learned: bool = True  # before this key, the best confirmed map was always recommended
    revision: int = 1
    picked: str | None = None
    tied: list[str] = field(default_factory=list)
    accuracy: Accuracy | None = None
    advantage: Advantage | None = None
    overlooked: Overlooked | None = None
    cautions: list[str] = field(default_factory=list)
    design: DesignRun | None = None


@public()
@dataclass(frozen=True, repr=False)
class Ranking(Sequence[Result]):
    """Results, best first, with what a rerun needs."""

    results: list[Result]
    data: DataSummary
    options: SavedOptions
    split: Split | None = None
    preprocessing: list[Preprocessing] = field(default_factory=list)
    baselines: list[Baseline] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences to show with the table
    balanced_svms: bool = False  # whether each class weighs the same in the SVMs' accuracies
    learned: bool = False  # whether the best QSVM is shown to beat the majority class
    revision: int = REVISION
    training: Training | None = field(default=None, compare=False)
    picked: str | None = None  # the name of `pick`
    ties: list[str] = field(default_factory=list)  # the names of `tied`
    accuracy: Accuracy | None = None
    advantage: Advantage | None = None
    overlooked: Overlooked | None = None
    cautions: list[str] = field(default_factory=list)  # the notes that even a summary must show
    design: DesignRun | None = None  # if its maps were designed, and so are judged on the hold-out

    @overload
    def __getitem__(self, place: int) -> Result: ...
    @overload
    def __getitem__(self, place: slice) -> list[Result]: ...
    def __getitem__(self, place: int | slice) -> Result | list[Result]:
        return self.results[place]

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    @property
    def kept(self) -> list[Result]:
        return [result for result in self.results if result.verdict == "keep"]

    @property
    def recommended(self) -> Result | None:
        """`pick`, unless nothing was learned."""
        return self.pick if self.learned else None

    @property
    def pick(self) -> Result | None:
        """The confirmed map to train: a cheap one among the best. The hold-out plays no part."""
        named = (result for result in self.results if result.name == self.picked)
        return next((result for result in named if result.confirmation), self.best_confirmed)

    @property
    def tied(self) -> list[Result]:
        """The recommended map, and then the confirmed ones that cannot be told from it."""
        if (first := self.recommended) is None:
            return []
        by_name = {result.name: result for result in self.results if result is not first}
        return [first, *(by_name[name] for name in self.ties if name in by_name)]

    @property
    def best_confirmed(self) -> Result | None:
        """The map whose QSVM cross-validated best. The hold-out plays no part."""
        figures = [
            (-found.objective, -found.ridge, place)
            for place, result in enumerate(self.results)
            if (found := result.confirmation)
        ]
        return self.results[min(figures)[2]] if figures else None

    def preprocessor(self, name: str) -> Preprocessor | None:
        """The fitted preprocessing of the candidate with this name, if it had any."""
        return next((one.preprocessor for one in self.preprocessing if name in one.maps), None)

    def prepare(self, name: str, X: TableLike) -> Floats:
        """Rows of the original columns, as the map of this name takes them."""
        if not self.options.preprocess:
            return as_rows(X.numbers() if isinstance(X, Table) else X)
        if (preprocessor := self.preprocessor(name)) is None:
            raise InputError(f"No candidate {name!r} was scored, so it has no preprocessing.")
        return read_only(preprocessor.transform(X))

    def to_dict(self) -> Json:
        shared = {key: value for key, value in vars(self).items() if key in _SHARED}
        name = self.recommended.name if self.recommended else None
        tied = [result.name for result in self.tied]
        shared["design"] = self.design and replace(self.design, refit=None)
        plain = to_plain(
            _SavedRanking(FORMAT, recommended=name, tied=tied, candidates=[], **shared)
        )
        if self.design and self.design.refit:
            plain["design"]["refit"] = self.design.refit.to_dict()
        return plain | {"candidates": [result.to_dict() for result in self.results]}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the JSON, whole or not at all. `fmscreen.load` opens it."""
        write_whole(os.fspath(path), self.to_json() + "\n")

    @classmethod
    def from_dict(cls, saved: Json) -> Ranking:
        """Open what `to_dict` gave. Nothing is run, and no claim is checked: see `verify`."""
        saved = dict(saved) if isinstance(saved, Mapping) else saved
        require_format(saved, FORMAT, "result", damaged)
        try:
            opened = from_plain(_SavedRanking, saved)
        except ValueError as error:
            raise damaged(error) from None
        if not opened.candidates:
            raise damaged("it has no candidates")
        if not 1 <= opened.revision <= REVISION:
            raise InputError(f"This result follows revision {opened.revision}. Upgrade fmscreen.")
        if opened.balanced_svms is None:
            opened = replace(opened, balanced_svms=_BALANCED_NOTE in opened.notes)
        if opened.revision == 1:  # such a run had these, and no option for others
            options = opened.options
            prepare = ("raw" if options.raw else "pca") if options.preprocess else None
            opened = replace(opened, options=replace(options, prepare=prepare, copies="each"))
        shared = {key: getattr(opened, key) for key in _SHARED}
        seen = opened.design.labels if opened.design else ()
        return cls([one.rebuilt(seen) for one in opened.candidates], ties=opened.tied, **shared)

    @classmethod
    def from_json(cls, text: str | bytes) -> Ranking:
        return cls.from_dict(parse_json(text))

    def to_frame(self) -> pandas.DataFrame:
        """A pandas DataFrame with one row for each candidate."""
        return tables.frame(self)

    def _repr_html_(self) -> str:
        return markup.table_html(self)

    def __getstate__(self) -> Json:
        """The JSON, with the maps and the training rows. What cannot be pickled is left behind."""
        state: Json = {"result": self.to_dict()}
        state["maps"] = [_if_picklable(result.feature_map) for result in self.results]
        if (training := self.training) and _if_picklable(training.scorer.value):
            scorer = training.scorer  # a built-in one is made again from its spec
            by_spec = scorer.built_in and scorer.name != type(scorer.value).__name__
            state |= {"X": training.X, "tasks": training.tasks}
            state["scorer"] = scorer.name if by_spec else scorer.value
        return state

    def __setstate__(self, state: Json) -> None:
        opened, training = self.from_dict(state["result"]), None
        results = [replace(r, feature_map=m) for r, m in zip(opened, state["maps"], strict=True)]
        if "scorer" in state:
            scorer = CheckedScorer.of(default_host().named("scorer", state["scorer"]))
            training = Training(state["X"], state["tasks"], scorer)
        vars(self).update(vars(opened), results=results, training=training)

    def __repr__(self) -> str:
        return f"<Ranking of {len(self)} maps, {len(self.kept)} kept>"


_SHARED = Ranking.__dataclass_fields__.keys() & _SavedRanking.__dataclass_fields__.keys()


def parse_json(text: str | bytes) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise damaged(f"it is not JSON ({error})") from None


def _if_picklable[T](value: T) -> T | None:
    try:
        pickle.dumps(value)
    except Exception:
        return None
    return value
