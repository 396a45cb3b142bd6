"""The rows, the plots and the page, read back and set against references."""

import dataclasses
import html.parser
import io
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import fmscreen
from fmscreen import report
from fmscreen._base import wording
from fmscreen.report import evidence
from fmscreen.results import text
from fmscreen.results.answer import answer, other_notes

from tests.support import reference
from tests.support.report_cases import AWKWARD, MAPS, awkward_ranking, full_ranking, make_data

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


class Parsed(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(source)
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.pieces.append(data)


def drawn(figure):
    """The axes, once they are known to render, and their legend's marks by label."""
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    ax = figure.axes[0]
    return ax, [label.get_text() for label in ax.get_legend().get_texts()]


def bars_of(ax):
    """For the later class and then the earlier: the bars' heights, and their edges."""
    return [(np.abs(p.get_data().values), p.get_data().edges) for p in ax.patches[:2]]


@pytest.fixture(scope="module")
def plain():
    return fmscreen.screen(MAPS, *make_data(), threshold=0.8)


@pytest.fixture(scope="module")
def full():
    return full_ranking()


def test_rows_are_flat_and_share_their_keys(plain, full):
    first = report.rows(plain)[0]
    assert (first["rank"], first["name"], first["score"]) == (1, plain[0].name, plain[0].score)
    assert first["threshold"] == plain[0].certificate.threshold
    assert not {"holdout_score", "qsvm_accuracy", "worst_pair", "delta"} & set(first)
    rows = report.rows(full)
    assert all(list(row) == list(rows[0]) for row in rows)
    assert {type(v) for row in rows for v in row.values()} == {str, int, float, bool, type(None)}
    assert rows[0]["holdout_lower_bound"] == full[0].holdout.lower_bound
    assert rows[0]["worst_pair"] == " vs ".join(full[0].worst_pair.classes)
    (chosen,) = (row for row in rows if row["recommended"])
    assert chosen["qsvm_accuracy"] == full.recommended.confirmation.accuracy
    assert (rows[-1]["verdict"], rows[-1]["score"]) == ("error", None)
    frame = full.to_frame()
    assert frame["name"].tolist() == [result.name for result in full]
    assert frame["score"].dtype == float


def test_each_view_imports_only_what_it_needs(tmp_path):
    script = """
import sys, fmscreen, fmscreen.report as report
ranking = fmscreen.screen(["z"], [[0.0], [1.0]], [0, 1])
report.rows(ranking), report.table_html(ranking)
assert not {"pandas", "matplotlib"} & set(sys.modules)
report.frame(ranking)
assert "matplotlib" not in sys.modules
report.plot_classes(ranking)._repr_png_(), report.page(ranking, top=1)
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_the_ranking_plot_marks_scores_threshold_chance_and_baselines(plain):
    ax, labels = drawn(report.plot_ranking(plain))
    assert [tick.get_text() for tick in ax.get_yticklabels()] == [r.name for r in plain]
    marks = {
        label: np.array(line.get_xdata()) for label, line in zip(labels, ax.lines, strict=True)
    }
    for place, result in enumerate(plain):
        assert marks[result.verdict][place] == result.score
        assert marks[f"chance {result.chance:.3f}"][2 * place] == result.chance
    assert marks["threshold 0.800"][0] == 0.8
    assert len(plain.baselines) == 2
    for baseline in plain.baselines:
        assert marks[f"{baseline.name} {baseline.score:.3f}"][0] == baseline.score
        assert ax.get_xlim()[0] < baseline.score - 0.005


def test_the_bars_on_each_class_s_side_add_up_to_the_certificate(plain):
    for result in plain:
        certificate = result.certificate
        (later, edges), (earlier, _) = bars_of(drawn(report.plot_classes(plain, result))[0])
        assert certificate.threshold in edges
        later_side = (edges[:-1] >= certificate.threshold) == (certificate.sign > 0)
        assert later[later_side].sum() + earlier[~later_side].sum() == certificate.correct
        assert (later.sum(), earlier.sum()) == (35, 45)


def test_the_bars_of_any_pair_add_up_to_its_score(full):
    for pair in (None, *full[0].pairs):
        figure = report.plot_classes(full, full[0].name, pair and pair.classes[::-1])
        pair = pair or full[0].worst_pair
        (later, edges), (earlier, _) = bars_of(figure.axes[0])
        later_side = (edges[:-1] >= pair.certificate.threshold) == (pair.certificate.sign > 0)
        assert later[later_side].sum() + earlier[~later_side].sum() == pytest.approx(pair.score)
        assert " vs ".join(pair.classes) in figure.axes[0].get_title()


def test_the_curve_is_the_share_of_axes_that_reach_each_score(plain):
    X, y = make_data()
    states = plain[0].feature_map.states(X)
    scores = reference.axis_scores(reference.all_expectations(states), y == "b")
    curve, certified, chance = drawn(report.plot_axis_scores(plain))[0].lines
    levels, shares = curve.get_xdata()[1:-1], curve.get_ydata()[1:-1]
    assert levels == pytest.approx(np.unique(scores))
    assert shares == pytest.approx([np.mean(scores >= level - 1e-12) for level in levels])
    assert (certified.get_xdata()[0], chance.get_xdata()[0]) == (plain[0].score, plain[0].chance)


def test_a_sample_of_axes_is_uniform_and_follows_the_seed():
    X, y = make_data(width=6)
    rankings = [fmscreen.screen(["zz:scale=0.3"], X, y, random_state=s) for s in (0, 0, 1)]
    first, again, other = (evidence.gather(r, r[0], r[0].pairs[0], 500).scores for r in rankings)
    assert first.tolist() == again.tolist() != other.tolist()
    values = reference.all_expectations(rankings[0][0].feature_map.states(X))
    scores = reference.axis_scores(values, y == "b")
    for level in np.unique(scores):
        assert np.mean(first >= level) == pytest.approx(np.mean(scores >= level), abs=0.07)


def test_a_wide_circuit_is_sampled_within_its_weight_limit(monkeypatch):
    X, y = make_data(width=40)
    ranking = fmscreen.screen(["zz:reps=1,entanglement=linear"], X, y, max_weight=2)
    source, asked = type(ranking[0].feature_map.source(X)), []
    values = source.values
    monkeypatch.setattr(source, "values", lambda s, axes: asked.extend(axes) or values(s, axes))
    assert "of the 7,141 axes of weight up to 2" in Parsed(report.page(ranking)).text
    assert 50 < len(asked) <= 2001
    assert max(map(fmscreen.PauliSpace(40).weight, asked)) == 2


def test_many_rows_are_sampled_and_the_plots_say_so():
    rng = np.random.default_rng(0)
    y = np.arange(300_000) < 3000
    X = rng.normal(size=(len(y), 2)) + 2 * y[:, None]
    ranking = fmscreen.screen(["columns"], X, y, scorer="balanced")
    found = evidence.gather(ranking, ranking[0], ranking[0].pairs[0])
    assert (len(found.values), found.task.positive.sum()) == (20_800, 1000)
    assert found.scores[-1] == pytest.approx(ranking[0].score, abs=0.02)
    assert "20,800 of the 300,000 rows" in report.plot_classes(ranking).axes[0].get_title()
    assert "20,800 of the 300,000 rows" in Parsed(report.page(ranking)).text


def test_measured_results_are_drawn_from_their_stored_values(monkeypatch):
    ranking = fmscreen.screen(["angle"], *make_data(), shots=20_000)
    certificate = ranking[0].certificate
    assert certificate.axis != "I"
    monkeypatch.setattr(type(ranking[0].feature_map), "source", None)
    ax, labels = drawn(report.plot_classes(ranking))
    (later, edges), (earlier, _) = bars_of(ax)
    assert (later + earlier).tolist() == np.histogram(certificate.values, edges)[0].tolist()
    assert "not counted" in labels[-1]
    with pytest.raises(fmscreen.InputError, match="shots"):
        report.plot_axis_scores(ranking)
    page = Parsed(report.page(ranking))
    assert page.tags.count("img") == 2
    assert "never spends" in page.text
    assert report.rows(ranking)[0]["delta"] == 0.05


def test_plots_draw_on_given_axes_and_leave_the_settings_alone(plain):
    before, figure = dict(matplotlib.rcParams.copy()), Figure()
    plots = (report.plot_ranking, report.plot_classes, report.plot_axis_scores)
    for plot, ax in zip(plots, figure.subfigures(1, 2)[0].subplots(3), strict=True):
        assert plot(plain, ax=ax) is figure
        assert ax.lines
    page = report.page(plain, top=1)
    assert dict(matplotlib.rcParams.copy()) == before
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "svg.fonttype": "none"}):
        assert report.page(fmscreen.screen(MAPS, *make_data(), threshold=0.8), top=1) == page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"candidate": "angel"}, "Did you mean 'angle'"),
        ({"candidate": 99}, "candidate"),
        ({"candidate": -1}, "failed"),
        ({"pair": ("a", "z")}, "no pair"),
        ({"n_axes": 0}, "n_axes"),
    ],
)
def test_a_bad_argument_is_named(full, arguments, message):
    with pytest.raises(fmscreen.InputError, match=message):
        report.plot_axis_scores(full, **arguments)


def test_the_page_shows_all_that_a_ranking_holds(full):
    shown = Parsed(report.page(full, top=1)).text
    confirmation, holdout = full.recommended.confirmation, full[0].holdout
    figures = [confirmation.accuracy, confirmation.ridge, confirmation.alignment, holdout.score]
    figures += [baseline.score for baseline in full.baselines] + [p.score for p in full[0].pairs]
    said = [*other_notes(full), *(line.text for line in answer(full))]
    sentences = [*said, full[-1].error, *(result.name for result in full), "RBF SVM"]
    for expected in (*map(text.score, figures), *sentences, text.bound(holdout.lower_bound)):
        assert expected in shown
    assert all(note in Parsed(full._repr_html_()).text for note in said)


def test_figures_are_never_rounded_into_a_stronger_claim():
    assert [text.score(s) for s in (0.99996, 1.0, 0.5)] == ["0.999", "1.000", "0.500"]
    assert (text.bound(0.81299), text.bound(0.0)) == ("0.812", "0.000")
    assert wording.number(4**600) == "1.7e+361"


def test_a_ranking_from_json_has_its_tables_and_overviews(full):
    loaded = fmscreen.Ranking.from_json(full.to_json())
    assert report.rows(loaded) == report.rows(full)
    assert report.table_html(loaded) == report.table_html(full)
    assert "held out" in drawn(report.plot_ranking(loaded))[1]
    with pytest.raises(fmscreen.InputError, match="without its data"):
        report.plot_classes(loaded)
    page = Parsed(report.page(loaded))
    assert page.tags.count("img") == 2
    assert "without its data" in page.text


def test_the_constant_axis_no_chance_level_and_nothing_kept():
    ranking = fmscreen.screen(["z"], np.ones((5, 2)), list("aabbb"))
    assert (ranking[0].certificate.axis, ranking[0].chance) == ("I", None)
    page = Parsed(report.page(ranking))
    assert page.tags.count("img") == 3
    assert "no map was kept" in page.text
    assert "always answering b, which gets 3 of 5 rows right" in page.text


def test_every_candidate_failed():
    X, y = make_data()
    ranking = fmscreen.screen(["zz", "z"], X * 1e14, y)
    page = Parsed(report.page(ranking))
    assert "img" not in page.tags
    assert all(result.error in page.text for result in ranking)
    with pytest.raises(fmscreen.InputError, match="Every candidate failed"):
        report.plot_ranking(ranking)


def test_a_map_that_fails_when_asked_again_costs_only_its_plots(plain, monkeypatch):
    monkeypatch.setattr(type(plain[0].feature_map), "source", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in Parsed(report.page(plain, top=1)).text


def test_a_thousand_candidates(plain):
    results = [dataclasses.replace(plain[i // 250], name=f"map {i}.") for i in range(1000)]
    ranking = dataclasses.replace(plain, results=results)
    page = report.page(ranking, top=1)
    shown = Parsed(page).text
    assert all(result.name in shown for result in results)
    assert len(page) < 1_500_000
    assert Parsed(report.table_html(ranking)).tags.count("tr") == 21
    assert len(drawn(report.plot_ranking(ranking))[0].get_yticks()) == 20
    assert len(drawn(report.plot_ranking(ranking, top=None))[0].lines[0].get_xdata()) == 1000


def test_names_stay_text_in_html():
    ranking = awkward_ranking()
    for source in (report.page(ranking, top=1), report.table_html(ranking)):
        source.encode()
        parsed = Parsed(source)
        assert "marquee" not in parsed.tags
        assert all(shown in parsed.text for shown in AWKWARD.values())
    assert {row["name"] for row in report.rows(ranking)} == set(AWKWARD)


def test_names_stay_text_in_plots(caplog):
    ranking = awkward_ranking()
    ticks = drawn(report.plot_ranking(ranking))[0].get_yticklabels()
    shown = {r.name: tick.get_text() for r, tick in zip(ranking, ticks, strict=True)}
    assert shown.pop("猫と犬") in ("猫と犬", r"\u732b\u3068\u72ac")  # by the fonts installed
    assert shown == {name: AWKWARD[name] for name in shown}
    for pair in ranking[0].pairs:
        name = r"$\nosuch{$"
        ax, labels = drawn(report.plot_classes(ranking, name, pair.classes))
        assert labels[:2] == pair.classes[::-1]
        assert ax.get_title().startswith(name)
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
