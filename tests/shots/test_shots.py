"""Shots on the built-in simulator, and the host's side of a device."""

import itertools
import math
import pickle
import threading
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fmscreen
from fmscreen import InputError, PauliSpace, PluginError, TooLargeError
from fmscreen.run.evaluation import source_of
from fmscreen.shots import grouping, measured
from fmscreen.shots.grouping import group_axes

from tests.support.devices import Dense
from tests.support.reference import all_expectations, letters_of
from tests.support.searches import setup_of

RNG = np.random.default_rng(0)
X = RNG.uniform(0, np.pi, (24, 3))
Y = X[:, 0] > 1.5


def measuring(fmap, rows, budget, **options):
    source = source_of(fmscreen.feature_map(fmap), rows, setup_of(**options))
    source.reserve(budget)
    return source


@pytest.mark.parametrize("packing", [grouping._first_fit, grouping._greedy_cover])
@given(st.sets(st.integers(0, 4**5 - 1), min_size=2, max_size=60))
def test_each_axis_is_in_one_setting_that_measures_it(packing, axes):
    axes = list(axes)
    space = PauliSpace(5)
    settings = packing([space.factors(axis) for axis in axes], 5)
    assert sorted(place for _, members in settings for place in members) == list(range(len(axes)))
    assert len({bases for bases, _ in settings}) == len(settings)
    for bases, members in settings:
        for place in members:
            assert all(
                p in ("I", b) for p, b in zip(letters_of(axes[place], 5), bases, strict=True)
            )


def test_settings_are_few():
    def count(n_qubits, weight):
        space = PauliSpace(n_qubits)
        return len(group_axes(space, next(space.blocks(10**6, weight))))

    assert (count(4, 4), count(100, 1)) == (3**4, 3)
    assert (count(8, 2), count(100, 2)) == (18, 33)  # as the manual says


@pytest.mark.parametrize("device", [None, Dense()])
def test_values_have_the_mean_and_variance_of_shots(device):
    source = measuring("zz", X, 64, shots=500, device=device)
    values, exact = source.values(range(64)), all_expectations(fmscreen.feature_map("zz").states(X))
    assert source.epsilon == pytest.approx(math.sqrt(2 * math.log(2 * 24 * 64 / 0.05) / 500))
    assert np.abs(values - exact).max() <= source.epsilon
    assert (values[0] == 1).all()
    standard = (values - exact)[1:] / np.sqrt((1 - exact[1:] ** 2) / 500)
    assert abs(standard.mean()) < 0.1
    assert 0.9 < standard.std() < 1.1


@pytest.mark.parametrize("device", [None, Dense(max_circuits=1)])
def test_equal_rows_get_their_own_noise(device):
    values = measuring("zz", X[[0] * 12], 64, shots=1000, device=device).values(range(16))
    assert len(np.unique(values, axis=1).T) == 12


def test_a_later_axis_gets_fresh_shots_and_an_earlier_one_keeps_its_values():
    device = Dense()
    source = measuring("zz", X, 3, device=device)
    z0, z1, x2 = map(source.space.parse, ["Z0", "Z1", "X2"])
    first = source.values([z0, x2])
    assert [[bases for _, bases in runs] for runs, *_ in device.jobs] == [["ZZX"] * 24]
    later = source.values([x2, z1, z0, z1])  # the first job did measure Z1
    assert len(device.jobs) == 2 and device.jobs[0][2] != device.jobs[1][2]
    np.testing.assert_array_equal(later[[2, 0]], first)
    with pytest.raises(PluginError, match="only the 3 that were reserved"):
        source.values([1])
    assert len(device.jobs) == 2


class Faint(fmscreen.StateMap):
    """One random state for every row: no axis truly tells any two rows apart."""

    def n_qubits(self, X):
        return 3

    def prepare(self, X):
        return np.tile(fmscreen.feature_map("zz").states([[0.3, 1.1, 2.0]]), (len(X), 1))


def violations(fmap, sampler, trials, **options):
    """How often a certificate counts more rows than its classifier truly gets right."""
    fmap, count = fmscreen.feature_map(fmap), 0
    for seed in range(trials):
        result = fmscreen.min_accuracy(fmap, X, Y, sampler, random_state=seed, delta=0.1, **options)
        c = result.certificate
        true = fmap.expectations(X, [c.axis])[:, 0]
        count += c.correct > np.sum(np.where(Y, 1, -1) * c.sign * (true - c.threshold) > 0)
    return count


@pytest.mark.parametrize("sampler", ["exhaustive", "guided:budget=40"])
@pytest.mark.parametrize("fmap", [Faint(), "angle:scale=0.4"])
def test_the_bound_fails_at_most_delta_of_the_time(fmap, sampler, monkeypatch):
    assert violations(fmap, sampler, 100, shots=200) <= 10
    monkeypatch.setattr(measured, "confidence_radius", lambda *_: 0.0)
    assert violations(fmap, sampler, 100, shots=200) > 10


def test_the_bound_holds_when_axes_share_settings(monkeypatch):
    assert violations(Faint(), "guided:budget=20", 10, device=Dense(), shots=50) <= 1
    monkeypatch.setattr(measured, "confidence_radius", lambda *_: 0.0)
    assert violations(Faint(), "guided:budget=20", 10, device=Dense(), shots=50) > 5


def test_every_value_is_within_epsilon_at_least_1_minus_delta_of_the_time():
    """Expectations of zero are the noisiest. A radius of two thirds the size does fail."""
    errors = []
    for seed in range(300):
        source = measuring("z:reps=1", X, 3, shots=100, delta=0.2, random_state=seed)
        axes = [source.space.parse(f"Z{qubit}") for qubit in range(3)]
        errors.append(np.abs(source.values(axes)).max() / source.epsilon)
    assert np.mean(np.array(errors) > 1) <= 0.2 < np.mean(np.array(errors) > 2 / 3)


def test_the_result_is_a_recountable_bound_and_never_exact():
    result = fmscreen.min_accuracy("angle", X, Y, shots=4000, threshold=1.0, delta=0.01)
    c = result.certificate
    assert (result.exact, result.exact_within_weight, result.axes_evaluated) == (False, False, 64)
    assert result.verdict != "discard"
    assert 0.85 < result.r_min <= fmscreen.min_accuracy("angle", X, Y).r_min
    cleared = np.where(Y, 1, -1) * c.sign * (np.array(c.values) - c.threshold) > c.epsilon
    assert (c.correct, c.delta) == (cleared.sum(), 0.01)
    assert any("probability 0.99" in note for note in result.notes)


@pytest.mark.parametrize("options", [{"shots": 500}, {"device": Dense()}])
def test_the_seed_alone_decides_the_result(options):
    def run(maps, **more):
        return {r.name: r.certificate for r in fmscreen.screen(maps, X, Y, **options, **more)}

    alone = run(["angle"], n_jobs=1)["angle"]
    assert run(["zz", "z", "angle"], n_jobs=3)["angle"] == alone
    assert run(["angle"], random_state=1)["angle"].values != alone.values


@pytest.mark.parametrize(
    "sampler",
    ["auto", "conservative", "pilot:pilot=9,cap=1,quantile=0.9", "adaptive:budget=70", "guided"],
)
def test_the_reserved_budget_covers_every_pair_of_classes(sampler):
    rows = RNG.uniform(0, np.pi, (40, 5))
    result = fmscreen.min_accuracy("zz", rows, np.arange(40) % 4, sampler, shots=2000)
    budget = result.details["axis_budget"]
    assert result.axes_evaluated <= budget <= 4**5
    radius = math.sqrt(2 * math.log(2 * 40 * budget / 0.05) / 2000)
    assert [pair.certificate.epsilon for pair in result.pairs] == pytest.approx([radius] * 6)


def test_auto_stays_within_the_default_budget():
    rows = RNG.uniform(0, np.pi, (6, 6))
    result = fmscreen.min_accuracy("zz", rows, np.arange(6) % 2, device=Dense(), shots=20)
    assert result.axes_evaluated <= result.details["axis_budget"] <= measured.DEFAULT_BUDGET


def test_jobs_respect_the_limits_and_add_up():
    device = Dense(max_circuits=10, max_shots=100)
    result = fmscreen.min_accuracy("angle", X, Y, device=device, shots=250, max_weight=1)
    assert all(len(runs) <= 10 and shots <= 100 for runs, shots, _ in device.jobs)
    spent = sum(len(runs) * shots for runs, shots, _ in device.jobs)
    assert spent == result.details["total_shots"] == 3 * 24 * 250
    assert (result.details["circuits"], result.details["jobs"]) == (72, len(device.jobs))


def failing(error, when):
    def fault(job, outcomes):
        if when(job):
            raise error
        return outcomes

    return fault


def test_a_passing_failure_costs_one_job_and_changes_nothing():
    steady = Dense(max_circuits=20)
    flaky = Dense(failing(ConnectionError("lost"), lambda job: job in (2, 3, 6)), max_circuits=20)
    one, other = (
        fmscreen.min_accuracy("angle", X, Y, device=d, max_weight=1) for d in (steady, flaky)
    )
    assert one.certificate == other.certificate
    assert len(flaky.jobs) == len(steady.jobs) + 3
    assert other.details["retries"] == 3


@pytest.mark.parametrize(("error", "tries"), [(OSError("down"), 4), (ValueError("down"), 1)])
def test_a_lasting_failure_is_named(error, tries):
    device = Dense(failing(error, lambda job: True))
    with pytest.raises(PluginError, match=r"'Dense' failed.*Error: down"):
        fmscreen.min_accuracy("angle", X, Y, device=device)
    assert len(device.jobs) == tries


@pytest.mark.parametrize("kept", [slice(70), [*range(10)] * 40])
def test_exactly_the_stated_shots_are_counted(kept):
    """Qubit 0 is always 1, so a shot too many or too few would move its value off -1."""
    device = Dense(lambda job, outcomes: [bits[kept] for bits in outcomes])
    source = measuring("angle", np.full((2, 2), np.pi), 1, device=device)
    assert (source.values([source.space.parse("Z0")]) == -1).all()
    assert len(device.jobs) == (5 if isinstance(kept, slice) else 1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda outcomes: outcomes[1:], "results for"),
        (lambda outcomes: [1 - 2 * bits for bits in outcomes], "must return 0 or 1"),
        (lambda outcomes: [bits[:, :2] for bits in outcomes], "each of 3 qubits"),
        (lambda outcomes: [bits[:0] for bits in outcomes], "too few shots"),
    ],
)
def test_bad_outcomes_are_refused(spoil, message):
    source = measuring("zz", X[:2], 1, device=Dense(lambda job, outcomes: spoil(outcomes)))
    with pytest.raises(PluginError, match=message):
        source.values([1])


def test_threads_take_turns_on_a_device():
    busy = threading.Lock()

    def alone(job, outcomes):
        assert busy.acquire(blocking=False)
        time.sleep(0.005)
        busy.release()
        return outcomes

    device = Dense(alone, max_circuits=20, retry_waits=())
    ranking = fmscreen.screen(["z", "zz", "angle"], X, Y, device=device, n_jobs=3, max_weight=1)
    assert [result.error for result in ranking] == [None] * 3


@pytest.mark.parametrize("sampler", ["exhaustive", "conservative", "guided:budget=30", "auto"])
@pytest.mark.parametrize("labels", [Y, np.arange(24) % 3])
def test_a_dry_run_spends_nothing_and_foretells_the_run(sampler, labels):
    device = Dense(default_shots=20)
    (estimate,) = fmscreen.dry_run("zz", X, labels, sampler=sampler, device=device)
    assert not device.jobs
    result = fmscreen.min_accuracy("zz", X, labels, sampler, device=device)
    assert estimate.epsilon == result.certificate.epsilon
    assert estimate.kernel_circuits == len(list(itertools.combinations(X, 2)))
    spent = result.details["total_shots"]
    assert spent <= estimate.total_shots if estimate.at_most else spent == estimate.total_shots
    assert not (sampler == "exhaustive" and estimate.at_most)


def test_a_dry_run_counts_the_hold_out():
    options = {"device": Dense(), "holdout": 0.25, "max_weight": 1}
    (estimate,) = fmscreen.dry_run("angle", X, Y, **options)
    details = fmscreen.screen("angle", X, Y, **options)[0].details
    assert estimate.circuits == details["circuits"] + details["holdout"]["circuits"] == 3 * 18 + 6


def test_shots_on_a_wide_map():
    rows = RNG.uniform(0, np.pi, (24, 60))
    fmap, labels = "zz:reps=1,entanglement=linear,scale=0.5", rows[:, 41] > 1.5
    result = fmscreen.min_accuracy(fmap, rows, labels, shots=10**6)
    c = result.certificate
    assert result.n_qubits == 60 and result.r_min > 0.75
    exact = fmscreen.feature_map(fmap).expectations(rows, [c.axis])[:, 0]
    assert 0 < np.abs(exact - c.values).max() <= c.epsilon


def test_a_dry_run_prints_costs_and_names_what_cannot_run():
    text = str(fmscreen.dry_run(["zz", "columns"], X, Y, shots=1000, sampler="exhaustive"))
    assert " ".join(text.splitlines()[1].split()).startswith("3 22 12 64 0.148 648 648,000 0.")
    assert text.splitlines()[2] == "  for zz" and "276 circuits" in " ".join(text.split())
    assert "columns cannot run: The map 'columns' has no qubits" in text
    with pytest.raises(InputError, match="needs `shots` or a `device`"):
        fmscreen.dry_run("zz", X, Y)


@pytest.mark.parametrize("options", [{"shots": 10}, {"device": Dense()}])
def test_too_many_axes_are_refused_before_any_shot(options):
    rows = RNG.uniform(0, 1, (4, 13))
    with pytest.raises(TooLargeError, match="max_weight"):
        fmscreen.min_accuracy("z", rows, [0, 1, 0, 1], "exhaustive", **options)


def test_bad_options_are_named():
    for options in ({"shots": 0}, {"shots": 2.5}, {"shots": 10**30}, {"delta": 1}):
        with pytest.raises(InputError, match=next(iter(options))):
            fmscreen.min_accuracy("zz", X, Y, **options)
    for device in ("aer", object(), fmscreen.feature_map("zz")):
        with pytest.raises(TypeError, match="is not a device"):
            fmscreen.min_accuracy("zz", X, Y, device=device)


def test_settings_pickle_with_their_device():
    copy = pickle.loads(pickle.dumps(setup_of(device=Dense(max_shots=7), shots=9)))
    assert copy.device.value is copy.options.device
    assert (copy.device.value.max_shots, copy.options.shots) == (7, 9)
