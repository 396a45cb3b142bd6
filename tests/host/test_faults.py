"""Loading plugins, and keeping each fault to the plugin that has it."""

import json
import sys
import textwrap

import numpy as np
import pytest

import fmscreen
from fmscreen import testing

from tests.support.commands import invoke

X = np.random.default_rng(0).uniform(0, np.pi, (40, 3))
Y = X[:, 0] > 1.5
HEADER = "import itertools, numpy as np, fmscreen\n"


def offering(hook, body):
    registration = f"@fmscreen.hookimpl\ndef fmscreen_{hook}(register): register('mine', Mine)\n"
    return f"{textwrap.dedent(body)}\n{registration}"


def sampler(body):
    return offering("samplers", f"class Mine:\n    def propose(self, job):\n        {body}")


def state_map(states):
    body = f"""
    class Mine(fmscreen.StateMap):
        def n_qubits(self, X): return 1
        def prepare(self, X): return {states}
    """
    return offering("feature_maps", body)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays out a distribution as pip would, with the entry point 'culprit'."""

    def install(code, name="culprit"):
        (tmp_path / "culprit_module.py").write_text(HEADER + code)
        info = tmp_path / "culprit-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: culprit\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[fmscreen]\n{name} = culprit_module\n")
        monkeypatch.syspath_prepend(tmp_path)
        return fmscreen.Host()

    yield install
    sys.modules.pop("culprit_module", None)


LOAD_FAULTS = {
    "a_missing_library": "import a_missing_library",
    "SyntaxError": "def broken(:",
    "SystemExit": "raise SystemExit(3)",
    "Did you mean 'fmscreen_samplers'": "@fmscreen.hookimpl\ndef fmscreen_sampler(register): ...",
    "registry": "@fmscreen.hookimpl\ndef fmscreen_samplers(registry): ...",
    "fmscreen_scorers must be": sampler("yield [1]") + "def fmscreen_scorers(register): ...",
    "no function marked": "",
    "'pilot' is taken by 'samplers'": sampler("yield [1]") + "    ;register('pilot', Mine)",
    "must be a spec of 'mine'": state_map("X").replace("'mine', Mine", "'mine', Mine, ['zz']"),
}


@pytest.mark.parametrize("words", LOAD_FAULTS)
def test_a_plugin_that_cannot_load_is_named_and_the_rest_work(install, tmp_path, words):
    host = install(LOAD_FAULTS[words].replace("\n    ;", "; "))
    (problem,) = host.problems
    assert "'culprit'" in problem
    assert words in problem
    assert not host.offered_by("culprit")
    assert fmscreen.screen(["angle"], X, Y, host=host, sampler="pilot")[0].verdict == "keep"
    assert [finding.message for finding in testing.check_plugin("culprit", host)] == [problem]
    with pytest.raises(fmscreen.InputError, match="'culprit' was not loaded"):
        fmscreen.screen(["mine"], X, Y, host=host)
    with pytest.raises(fmscreen.PluginError, match=r"culprit_module\.py' was not loaded"):
        fmscreen.Host([tmp_path / "culprit_module.py"], installed=False)


def test_a_plugin_cannot_take_a_first_party_plugins_name(install):
    host = install(sampler("yield [1]"), name="samplers")
    assert "same name" in host.problems[0]
    assert "mine" not in host.entries["sampler"]
    assert fmscreen.min_accuracy("angle", X, Y, host=host).exact


@pytest.mark.parametrize(
    ("body", "words", "evaluated"),
    [
        ("yield [1, 2, 1]; yield [2, 3]", "repeated axes", 3),
        ("while True: yield [5]", "no new axis", 1),
        ("yield itertools.repeat(5)", "repeated axes", 1),
        ("while True: yield fmscreen.Sweep(1)", "no new axis", 10),
    ],
)
def test_a_sampler_that_repeats_or_never_stops(install, body, words, evaluated):
    (result,) = fmscreen.screen(["angle"], X, Y, host=install(sampler(body)), sampler="mine")
    assert (result.axes_evaluated, result.exact) == (evaluated, False)
    assert words in " ".join(result.notes)
    assert "The sampler 'mine' comes from the plugin 'culprit'." in result.notes


OVERCLAIMING = """
class Mine(fmscreen.Scorer):
    def cuts(self, values, task, epsilon): return np.ones((3, len(values)))
"""
NAN_VALUES = """
class Values(fmscreen.Source):
    def values(self, axes): return np.full((len(axes), self.n_rows), np.nan)
class Mine(fmscreen.FeatureMap):
    def source(self, X, memory=0): return Values(fmscreen.AxisSpace(4), len(X))
"""


@pytest.mark.parametrize(
    ("code", "option", "words"),
    [
        (sampler("yield [64]"), "sampler", "outside the range 0 to 63"),
        (sampler("yield [0.5]"), "sampler", "TypeError"),
        (sampler("yield 1 / 0"), "sampler", "ZeroDivisionError"),
        (
            sampler("yield [1]\n    def plan(self, job): return fmscreen.Plan(delegate=self)"),
            "sampler",
            "without end",
        ),
        (offering("scorers", OVERCLAIMING), "scorer", "claimed 1"),
    ],
)
def test_a_broken_sampler_or_scorer_certifies_nothing(install, code, option, words):
    (result,) = fmscreen.screen(["angle"], X, Y, host=install(code), **{option: "mine"})
    assert (result.verdict, result.certificate) == ("error", None)
    assert words in result.error
    assert f"The {option} 'mine' comes from the plugin 'culprit'." in result.error


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (state_map("X[:, :2]"), "normalised"),
        (state_map("X[:, :2] * np.nan"), "finite"),
        (state_map("X"), "shape"),
        (state_map("__import__('sys').exit(1)"), "SystemExit"),
        (offering("feature_maps", "def Mine(): 1 / 0"), "ZeroDivisionError"),
        (offering("feature_maps", NAN_VALUES), "NaN"),
    ],
)
def test_a_broken_map_fails_alone(install, code, words):
    good, bad = fmscreen.screen(["mine", "angle"], X, Y, host=install(code), n_jobs=2)
    assert good == fmscreen.min_accuracy("angle", X, Y)
    assert words in bad.error
    assert "plugin 'culprit'" in bad.error


def test_an_adapter_that_raises_does_not_block_the_others():
    class Raising:
        @fmscreen.hookimpl
        def fmscreen_adapt(self, foreign):
            return foreign.no_such_attribute

    class Knowing:
        @fmscreen.hookimpl
        def fmscreen_adapt(self, foreign):
            return fmscreen.feature_map("angle") if foreign == 1 else None

    known, unknown = fmscreen.screen([1, 2], X, Y, plugins=[Knowing(), Raising()])
    assert known.verdict == "keep"
    assert "The plugin 'Raising' failed" in unknown.error


def test_the_switch_leaves_only_first_party_and_given_plugins(install, tmp_path, monkeypatch):
    assert "culprit" in install(sampler("yield [1]")).plugins
    assert "culprit" not in fmscreen.Host(installed=False).plugins
    monkeypatch.setenv("FMSCREEN_NO_PLUGINS", "1")
    with pytest.raises(fmscreen.InputError, match="no sampler 'mine'"):
        fmscreen.min_accuracy("angle", X, Y, "mine")
    given = [tmp_path / "culprit_module.py"]
    assert fmscreen.min_accuracy("angle", X, Y, "mine", plugins=given).axes_evaluated == 1


def test_the_command_line_reports_the_rest_and_exits_1(tmp_path):
    (tmp_path / "bad.py").write_text(HEADER + state_map("X[:, :2]"))
    plugin = ["--plugin", str(tmp_path / "bad.py")]
    rank = ["rank", "sklearn:iris", "--map", "mine", "--map", "angle", "--format", "json"]
    ran = invoke([*rank, *plugin])
    good, bad = json.loads(ran.stdout)["candidates"]
    assert (ran.exit_code, good["verdict"]) == (1, "keep")
    assert "bad.py" in bad["error"]
    checked = invoke(["plugins", "--check", plugin[1]])
    assert checked.exit_code == 1
    assert "normalised" in checked.stdout


def test_an_installed_plugin_is_checked_again_from_its_file(install, tmp_path):
    host = install(sampler("yield job.draw(3)"))
    (edited := tmp_path / "edited").mkdir()
    (edited / "culprit_module.py").write_text(HEADER + sampler("yield [-1]"))
    (edited / "rival.py").write_text(HEADER + sampler("yield job.draw(3)"))
    assert testing.check_plugin(tmp_path / "culprit_module.py", host) == []
    assert "outside the range" in str(testing.check_plugin(edited / "culprit_module.py", host)[0])
    assert "is taken by 'culprit'" in str(testing.check_plugin(edited / "rival.py", host)[0])


def test_blame_does_not_go_by_a_messages_words(install):
    lying = state_map("fmscreen.require(False, 'The sampler ', 1, 'sound')")
    host = install(lying + sampler("yield [1]").replace("Mine", "Other"))
    (result,) = fmscreen.screen("mine", X, Y, host=host, sampler="mine")
    assert result.error.endswith("The feature map 'mine' comes from the plugin 'culprit'.")


@pytest.mark.parametrize(
    ("code", "options", "line"),
    [
        (state_map("np.linalg.inv(X)"), {}, 5),
        (sampler("yield 1 / 0"), {"sampler": "mine"}, 4),
        (
            offering("scorers", "class Mine(fmscreen.Scorer):\n    def weights(_, t): {}[0]"),
            {"scorer": "mine"},
            3,
        ),
        (offering("feature_maps", "def Mine():\n    1 / 0"), {}, 3),
    ],
)
def test_an_exception_comes_with_the_plugins_file_and_line(install, code, options, line):
    host = install(code)
    (result,) = fmscreen.screen("angle" if options else "mine", X, Y, host=host, **options)
    assert result.error.count(f"(culprit_module.py, line {line})") == 1


def test_a_plugin_that_cannot_load_gives_its_line(install):
    assert "(culprit_module.py, line 3)" in install("\n1 / 0").problems[0]
