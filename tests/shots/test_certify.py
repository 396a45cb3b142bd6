"""What a run with shots will score, and spending them on a shortlist alone."""

import copy

import numpy as np
import pytest
from qiskit.providers.fake_provider import GenericBackendV2

import fmscreen
from fmscreen import report

from tests.support.commands import refusal, run, write_csv
from tests.support.devices import Dense

RNG = np.random.default_rng(0)
X = RNG.uniform(0, np.pi, (120, 3))
Y = np.cos(X).sum(axis=1) > 0
MAPS = ["angle:rotation=Y", "zz:reps=1", "z:scale=0.02", "iqp:scale=0.5"]


def test_only_the_shortlist_is_measured_and_its_claim_holds():
    device, options = Dense(), {"shots": 8000, "terms": 4, "certify": 1}
    planned = fmscreen.dry_run(MAPS, X, Y, device=device, **options)
    assert not device.jobs
    ranking = fmscreen.screen(MAPS, X, Y, device=device, **options)
    (best,) = [one for one in ranking if one.measured]
    found = best.measured.observable
    assert best.name == MAPS[0] == planned[0].name and best.claim.delta is None
    spent = sum(len(runs) * shots for runs, shots, _ in device.jobs)
    assert planned[0].total_shots == spent == best.measured.details["total_shots"]
    assert spent < sum(one.total_shots for one in fmscreen.dry_run(MAPS, X, Y, shots=8000)) / 50
    sums = best.feature_map.expectations(X, [*found.terms]) @ [*found.terms.values()]
    assert np.abs(sums - found.values).max() <= found.epsilon
    assert ((sums > found.threshold) == Y).sum() >= found.correct > 0.85 * len(X)
    assert planned[0].predicted_score == pytest.approx(best.measured.score, abs=0.06)


def test_a_measured_result_is_saved_verified_and_reported():
    ranking = fmscreen.screen(MAPS, X, Y, shots=4000, certify=2, terms=3, holdout=0.25)
    saved = ranking.to_dict()
    assert fmscreen.load(saved) == ranking and fmscreen.verify(saved, X, Y).ok
    measured = [one.measured for one in ranking if one.measured]
    assert len(measured) == 2 and all(one.holdout.values for one in measured)
    assert f"{measured[0].score:.3f}" in report.page(ranking)
    changed = copy.deepcopy(saved)
    next(one["measured"] for one in changed["candidates"] if one["measured"])["score"] += 0.01
    assert not fmscreen.verify(changed, X, Y).ok


def test_a_shortlist_chosen_on_noise_is_not_kept():
    verdicts = [
        one.measured.verdict
        for _ in range(10)
        for one in fmscreen.screen(MAPS[1], X, RNG.permutation(Y), shots=10**9, certify=1, terms=3)
    ]
    assert verdicts == ["unproven"] * 10


def test_a_dry_run_warns_of_a_margin_that_shots_cannot_see():
    (estimate,) = estimates = fmscreen.dry_run("z:scale=0.02", X, Y, shots=256)
    assert estimate.ideal_score == fmscreen.min_accuracy("z:scale=0.02", X, Y).score
    real = fmscreen.min_accuracy("z:scale=0.02", X, Y, shots=256, random_state=5).score
    assert estimate.predicted_score == pytest.approx(real, abs=0.05)
    assert real < estimate.ideal_score - 0.15 and "falls from" in " ".join(str(estimates).split())


def test_a_dry_run_counts_gates_after_routing():
    line = GenericBackendV2(3, coupling_map=[[0, 1], [1, 0], [1, 2], [2, 1]], seed=0)
    angle, routed = fmscreen.dry_run(["angle", "zz"], X, Y, shots=100, device=line)
    (free,) = fmscreen.dry_run("zz", X, Y, shots=100)
    assert angle.two_qubit_gates == 0 and routed.two_qubit_gates > free.two_qubit_gates == 12
    assert routed.depth > angle.depth


def test_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(rows=X, labels=Y)
    options = "data.csv -m angle:rotation=Y -m zz --terms 3 --confirm 0 --certify 1"
    assert "--shots" in refusal(f"rank {options}")
    run(f"rank {options} --shots 4000 -o r.json")
    assert "2 verified" in run("verify r.json data.csv").stdout
    score = fmscreen.load("r.json")[0].measured.score
    assert f"score {score:.3f}" in run("predict r.json data.csv").stderr
