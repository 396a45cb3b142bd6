"""Rows that are prepared once, on which any number of maps are scored or ranked."""

import contextlib
import os
import threading
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike

from fmscreen._base.errors import FmscreenError, InputError, PluginError
from fmscreen._base.public import public
from fmscreen._base.resume_file import ResumeFile
from fmscreen.data.convert import TableLike
from fmscreen.host.host import host_for
from fmscreen.options import RankingOptions, SavedOptions, SearchOptions, Settings
from fmscreen.results.context import Preprocessing, Training
from fmscreen.results.estimates import Estimates
from fmscreen.results.luck import having_seen, kept_among
from fmscreen.results.ranking import Ranking
from fmscreen.results.records import Baseline, Result
from fmscreen.results.verdicts import is_vacuous
from fmscreen.run.candidates import Candidate, candidate_of, candidates_of
from fmscreen.run.evaluation import failure
from fmscreen.run.execution import Runner, with_rows
from fmscreen.run.preparations import Finished, run_prepared
from fmscreen.run.search_setup import SearchSetup
from fmscreen.run.shortlist import Finalist, measured, shortlisted
from fmscreen.run.split_data import SplitData
from fmscreen.validation.baselines import simple_baselines
from fmscreen.validation.conclusions import concluded
from fmscreen.validation.holdout import with_holdouts

type Progress = Callable[[Result, int, int], object]


@public()
class Screener:
    """Checks, splits and prepares X and y once. `options` are those of `screen`.

    It keeps a copy of X, unless `copy=False` promises that X will not change. Threads may share it.
    """

    def __init__(self, X: TableLike, y: ArrayLike, *, copy: bool = True, **options: Any) -> None:
        self.settings = settings = Settings.of(options)
        self._host = host_for(settings.plugins, settings.host)
        self._setup = SearchSetup.of(settings, self._host)
        self._data = SplitData(deepcopy(X) if copy else X, y, settings)
        if settings.confirm:
            from fmscreen.validation.measuring import measures_of

            self._made_measures = measures_of(settings.measures, self._host)
        if isinstance(cv := settings.cv, tuple) and len(cv) != (rows := self._data.summary.rows):
            raise InputError(f"`cv` gives the folds of {len(cv):,} rows, but X has {rows:,}.")

    def score(self, fmap: object) -> Result:
        """One map's result on the training rows. It raises where `rank` would record an error."""
        candidate, features = candidate_of(fmap, self._host), self._data.features
        made, errors, results = (
            candidate.require_map(),
            dict[str | None, Exception](),
            list[Result](),
        )

        def run(due: list[Candidate], finished: Finished) -> None:
            try:
                result = runner.run_one(with_rows(due[0], features))
            except Exception as error:
                result = failure(candidate.name, made, error)
                errors.setdefault(result.error, error)
            finished(result)

        with self._screening.spending(self.settings.resume) as setup:
            runner = self._runner(setup)
            run_prepared([candidate], features, run, results.append)
            if results[0].error:
                raise errors[results[0].error]
        return self._certified([self._among(results[0], 1)], 1, held=False)[0]

    def rank(self, maps: object = None) -> Ranking:
        """What `screen` gives for these maps."""
        candidates = candidates_of(maps, self._host)
        ranking = self._ranking(candidates, self._screened(candidates, self.settings.progress))
        if self.settings.confirm and ranking[0].score is not None:
            from fmscreen.validation.deciding import decide

            ranking = self._decided(ranking, decide)
        return concluded(ranking)

    def _screened(self, candidates: list[Candidate], progress: Progress | None) -> list[Result]:
        settings, data = self.settings, self._data
        among = len(candidates) + (settings.certify or 0)
        with self._screening.spending(settings.resume) as setup:
            results = self._results(candidates, self._runner(setup), progress, settings.resume)
            if data.held:
                results = with_holdouts(results, data, setup, settings.n_jobs, among)
        return self._certified(results, among, held=data.held is not None)

    def _ranking(self, candidates: list[Candidate], results: list[Result]) -> Ranking:
        settings, data = self.settings, self._data
        preprocessing = self._preprocessing(results) if settings.preprocess else []
        training = Training(data.train.X, data.train.tasks, self._setup.scorer)
        return Ranking(
            results,
            data.summary,
            self._saved_options(candidates),
            data.split,
            preprocessing,
            list(self._simple_baselines),
            data.notes + [_describe(one, len(preprocessing)) for one in preprocessing],
            training=training,
            cautions=list(data.notes),
        )

    def dry_run(self, maps: object = None) -> Estimates:
        """What `rank` would spend, and the scores that simulation expects of it."""
        from fmscreen.api.estimating import estimates_of

        if not self._setup.measured:
            raise InputError(
                "A dry run counts circuits and shots, so it needs `shots` or a `device`."
            )
        candidates, runner = candidates_of(maps, self._host), self._runner(self._setup)
        ideal = self._results(candidates, self._runner(self._setup.simulated()))
        if self.settings.certify:
            return estimates_of(self._finalists(ideal, runner), ideal, self._data, runner)
        return estimates_of(
            [Finalist(one, self._setup) for one in candidates], ideal, self._data, runner
        )

    @property
    def _screening(self) -> SearchSetup:
        return self._setup.simulated() if self.settings.certify else self._setup

    def _finalists(self, results: list[Result], runner: Runner) -> list[Finalist]:
        n_rows, count = len(self._data.train.codes), self.settings.certify or 0
        return shortlisted(results, self._data.features, n_rows, runner, count)

    def _certified(self, results: list[Result], among: int, held: bool) -> list[Result]:
        """With `certify`, the best of them get a `measured` result."""
        if not self.settings.certify:
            return results
        with self._setup.spending(self.settings.resume) as setup:
            runner = self._runner(setup)
            found = measured(self._finalists(results, runner), self._data.features, runner)
            found = [self._among(one, len(results)) for one in found]
            if held:
                found = with_holdouts(found, self._data, setup, self.settings.n_jobs, among)
        by_name = {one.name: replace(one, feature_map=None) for one in found}
        return [replace(one, measured=by_name.get(one.name)) for one in results]

    @cached_property
    def _vacuous(self) -> bool:
        try:
            return is_vacuous(self.settings.threshold, self._setup.scorer, self._data.train.tasks)
        except PluginError:  # each candidate reports a broken scorer
            return False

    def _among(self, result: Result, count: int) -> Result:
        tasks, scorer = self._data.train.tasks, self._setup.scorer
        if self._data.were_seen_by(result.feature_map):
            return having_seen(result, self.settings.threshold, self._vacuous)
        return kept_among(result, count, tasks, scorer) if self._vacuous else result

    @cached_property
    def _simple_baselines(self) -> list[Baseline]:
        try:
            return simple_baselines(self._data, self._setup.scorer)
        except PluginError:  # each candidate reports a broken scorer
            return []

    def _decided(self, ranking: Ranking, decide: Callable[..., Ranking]) -> Ranking:
        from fmscreen.validation.contest import Contest
        from fmscreen.validation.deciding import caveats
        from fmscreen.validation.sample import Sample
        from fmscreen.validation.steps import Steps

        settings, scorer, (measures, faults) = (
            self.settings,
            self._setup.scorer,
            self._made_measures,
        )
        steps = Steps(settings.confirm_progress)
        with contextlib.ExitStack() as stack:
            file = None
            if settings.resume is not None:
                file = stack.enter_context(contextlib.closing(ResumeFile(settings.resume)))
            try:
                sample = Sample(self._data, ranking.options, scorer, scorer.balanced)
                if file:
                    steps.keep_in(file, sample, scorer)
                ranking = decide(ranking, Contest(sample, steps, settings.n_jobs), measures)
            except FmscreenError as error:  # the certified ranking still stands
                return _cautioned(ranking, [f"Nothing is recommended. {error}"])
        return _cautioned(ranking, faults + caveats(ranking, sample, self._setup.measured))

    def _runner(self, setup: SearchSetup) -> Runner:
        return Runner(self._data.train.tasks, setup, self.settings.n_jobs, self.settings.scheduler)

    def _results(
        self,
        candidates: list[Candidate],
        runner: Runner,
        progress: Progress | None = None,
        resume: str | os.PathLike[str] | None = None,
    ) -> list[Result]:
        results: list[Result] = []
        lock = threading.Lock()

        def finished(result: Result) -> None:
            result = self._among(result, len(candidates))
            with lock:
                results.append(result)
                if progress:
                    progress(result, len(results), len(candidates))

        def run(due: list[Candidate], each: Finished) -> None:
            # A device's results are not stored. They follow again from its jobs, which are.
            if resume is None or runner.setup.device:
                runner.run_all(due, features, each)
            else:
                from fmscreen.run.resume import run_resumable

                run_resumable(resume, due, features, runner, each)

        features = self._data.features
        run_prepared(candidates, features, run, finished)
        return sorted(results, key=lambda result: result.order)

    def _preprocessing(self, results: list[Result]) -> list[Preprocessing]:
        """Each distinct preprocessor with the maps that it served, the most used first."""
        served: dict[str, Preprocessing] = {}
        for result in sorted(results, key=lambda result: result.name):
            if result.feature_map is not None and result.verdict != "error":
                fitted = self._data.features.preprocessor_for(result.feature_map, result.prepare)
                if (description := fitted.describe()) not in served:
                    served[description] = Preprocessing(description, [], fitted)
                served[description].maps.append(result.name)
        return sorted(served.values(), key=lambda one: -len(one.maps))

    def _saved_options(self, candidates: list[Candidate]) -> SavedOptions:
        settings = self.settings
        specs = {name: fmap.spec if fmap else None for name, fmap, *_ in candidates}
        return SavedOptions(
            **vars(settings.only(SearchOptions)),
            **vars(replace(settings.only(RankingOptions), prepare=settings.preparation)),
            maps={name: specs[name] for name in sorted(specs)},
            sampler=self._setup.sampler.name,
            scorer=self._setup.scorer.name,
            positive=self._data.positive,
            device=None if settings.device is None else type(settings.device).__name__,
        )


def _cautioned(ranking: Ranking, notes: list[str]) -> Ranking:
    return replace(ranking, notes=ranking.notes + notes, cautions=ranking.cautions + notes)


def _describe(preprocessing: Preprocessing, among: int) -> str:
    names = preprocessing.maps
    whom = "" if among == 1 else f" for {names[0] if len(names) == 1 else f'{len(names)} maps'}"
    return f"Preprocessing{whom}: {preprocessing.description}."
