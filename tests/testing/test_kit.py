"""The conformance kit passes sound plugins, and says what is wrong with each broken one."""

import functools
import random
import threading

import numpy as np
import pytest

import fmscreen
from fmscreen import Plan, testing


@pytest.mark.parametrize("name", fmscreen.Host(installed=False).plugins)
def test_first_party_plugins_pass(name):
    assert testing.check_plugin(name) == []


def test_an_unknown_plugin_gets_a_suggestion():
    with pytest.raises(fmscreen.InputError, match="Did you mean 'samplers'"):
        testing.check_plugin("sampler")


class Product(fmscreen.StateMap):
    def n_qubits(self, X):
        return X.shape[1]

    def prepare(self, X):
        qubits = np.stack([np.cos(X / 2), np.sin(X / 2)], axis=2)
        return np.array([functools.reduce(np.kron, row[::-1]) for row in qubits])


def product_with(**methods):
    return type("Broken", (Product,), methods)()


def failed(findings):
    return {finding.check for finding in findings}


def reference(self, row, axis):
    bloch = {"X": np.sin(row), "Y": 0 * row, "Z": np.cos(row)}
    return np.prod([bloch[word[0]][int(word[1:])] for word in axis.split()])


def test_sound_maps_pass():
    assert testing.check_feature_map(Product()) == []
    assert testing.check_feature_map(product_with(reference=reference)) == []


@pytest.mark.parametrize(
    ("prepare", "checks", "words"),
    [
        (lambda X: Product().prepare(X[:, ::-1]), {"qubit order"}, "lowest bit"),
        (lambda X: Product().prepare(X).T, {"shapes"}, r"shape (24, 8)"),
        (lambda X: Product().prepare(X) * 1.1, {"shapes"}, "normalised"),
        (lambda X: Product().prepare(X) * np.nan, {"shapes"}, "finite"),
        (lambda X: Product().prepare(X.__imul__(2)), {"shapes"}, "writes to X"),
        (lambda X: Product().prepare(X / X.max()), {"rows"}, "rows beside it"),
        (lambda X: Product().prepare(X + random.random()), {"seeding", "rows", "pickling"}, "seed"),
        (
            lambda X: Product().prepare(X + 1e-7 * np.arange(len(X))[:, None]),
            {"rows", "ties"},
            "Equal rows",
        ),
        (lambda X: print("hello") or Product().prepare(X), {"silence"}, "hello"),
    ],
)
def test_broken_maps(prepare, checks, words):
    findings = testing.check_feature_map(product_with(prepare=staticmethod(prepare)))
    assert failed(findings) - {"scan"} == checks  # unsteady values may fail that too
    assert words in " ".join(map(str, findings))


def test_a_reference_catches_any_wrong_order():
    rolled = staticmethod(lambda X: Product().prepare(np.roll(X, 1, axis=1)))
    findings = testing.check_feature_map(product_with(prepare=rolled, reference=reference))
    assert failed(findings) == {"qubit order"}


def test_a_scan_that_skips_axes():
    class Skipping(fmscreen.MatrixSource):
        def parts(self, masks, max_weight):
            return iter(())

    def source(self, X, memory=0):
        return Skipping(fmscreen.AxisSpace(X.shape[1]), X)

    assert failed(testing.check_feature_map(product_with(source=source))) == {"scan"}


@pytest.mark.parametrize(
    ("check", "kind"),
    [
        (testing.check_feature_map, Product),
        (testing.check_scorer, fmscreen.Scorer),
        (testing.check_sampler, type("Few", (), {"propose": lambda self, job: [job.draw(3)]})),
    ],
)
def test_what_cannot_be_pickled(check, kind):
    thing = kind()
    assert check(thing) == []
    thing.lock = threading.Lock()
    assert failed(check(thing)) == {"pickling"}


def endless(job):
    while True:
        yield [1]


def steering(job):
    scores = yield job.draw(3)
    yield [axis for axis in [int(scores.sum() * 24) % 3 + 1] if not job.seen(axis)]


def following(job):
    yield job.draw(3)
    yield job.draw(job.leaders[0].weight if job.size > 100 else 0)


@pytest.mark.parametrize(
    ("propose", "plan", "check", "words"),
    [
        (lambda job: [], Plan(), "proposals", "proposed nothing"),
        (lambda job: [[-1]], Plan(), "proposals", "outside the range"),
        (endless, Plan(), "proposals", "no new axis"),
        (lambda job: [range(10)], Plan(), "range", "outside the range"),
        (lambda job: [job.draw(random.randrange(1, 4000))], Plan(), "seeding", "job.rng"),
        (steering, Plan(4, steers=False), "plan", "steers=True"),
        (following, Plan(), "ties", "IndexError"),
    ],
)
def test_broken_samplers(propose, plan, check, words):
    random.seed(0)
    sampler = type("Broken", (), {"propose": staticmethod(propose), "plan": lambda *_: plan})()
    first = testing.check_sampler(sampler)[0]
    assert (first.subject, first.check) == ("sampler 'Broken'", check)
    assert words in first.message


def sorted_cuts(self, values, task, epsilon):
    """The usual mistake: it cuts between neighbours in sorted order, even if they are tied."""
    found = []
    for row in values:
        order = np.argsort(row, kind="stable")
        steps = np.where(task.positive[order], -1, 1)
        right = (task.positive.sum() + np.cumsum(steps)[:-1]) / len(row)
        at = np.abs(right - 0.5).argmax()
        threshold = row[order][at : at + 2].mean()
        found.append((max(right[at], 1 - right[at]), threshold, 1 if right[at] > 0.5 else -1))
    return np.transpose(found)


@pytest.mark.parametrize(
    ("methods", "check", "words"),
    [
        ({"weights": lambda self, task: -task.weights}, "shapes", "weight of 0 or more"),
        ({"cuts": lambda self, v, *_: np.ones((3, len(v)))}, "best cut", "claimed 1"),
        ({"cuts": lambda self, v, *_: np.zeros((3, len(v)))}, "best cut", "could be discarded"),
        ({"cuts": sorted_cuts}, "ties", "claimed 1"),
        ({"chance": lambda *_: 0.65}, "chance", "random axes reach"),
    ],
)
def test_broken_scorers(methods, check, words):
    first = testing.check_scorer(type("Broken", (fmscreen.Scorer,), methods)())[0]
    assert first.check == check
    assert words in first.message


def test_a_file_is_checked_with_its_adapter_and_exporter(tmp_path):
    (tmp_path / "greedy.py").write_text(
        "import fmscreen\n"
        "class Wrong:\n"
        "    def export(self, fmap, n_features): return 'text'\n"
        "@fmscreen.hookimpl\n"
        "def fmscreen_exporters(register): register('wrong', Wrong)\n"
        "@fmscreen.hookimpl\n"
        "def fmscreen_adapt(foreign): return fmscreen.feature_map('z')\n"
    )
    assert failed(testing.check_plugin(tmp_path / "greedy.py")) == {"adapting", "round trip"}
    (tmp_path / "broken.py").write_text("import a_missing_library")
    assert failed(testing.check_plugin(tmp_path / "broken.py")) == {"loading"}


class Annealer(fmscreen.Sampler):
    """Comes back to axes all the time, and may stay near one for good."""

    def propose(self, job):
        (axis,) = job.draw(1)
        (score,) = yield [axis]
        while True:
            other = (axis + job.rng.choice([-2, -1, 1, 2])) % job.space.size
            other = other if job.space.weight(other) <= (job.max_weight or 99) else axis
            (new,) = yield [other]
            if new > score:
                axis, score = other, new


def test_a_sampler_may_revisit_axes():
    assert testing.check_sampler(Annealer()) == []


def test_a_misspelt_optional_method_is_found():
    sampler = type("Slip", (Annealer,), {"plans": lambda self, job: Plan(5)})()
    scorer = type("Slip", (fmscreen.Scorer,), {"chanse": lambda *_: 1.0})()
    for (finding,), name in [
        (testing.check_sampler(sampler), "'plan'"),
        (testing.check_scorer(scorer), "'chance'"),
    ]:
        assert finding.check == "spelling" and f"rename that to {name}" in finding.message


class Listing(fmscreen.Exporter):
    """Exports a function to a list of gates, which no plugin can read back."""

    def convert(self, circuit, n_features):
        return lambda x: self.bound(circuit, x)

    def bound(self, circuit, inputs, initial=None):
        return [circuit, list(inputs)]


def test_an_exporter_need_not_be_readable():
    assert testing.check_exporter(Listing()) == []


@pytest.mark.parametrize(
    ("order", "checks"), [(slice(None), set()), (slice(None, None, -1), {"gates"})]
)
def test_an_exporters_reference_is_compared(order, checks):
    exporter = Listing()
    exporter.reference = lambda bound: bound[0].run(np.array([bound[1][order]]))[0]
    assert failed(testing.check_exporter(exporter)) == checks
