"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import dataclasses
import re
import runpy
import shlex
import subprocess
import sys

import pytest

import fmscreen
from fmscreen._base.specs import parameters_of

from tests.support import ROOT
from tests.support.commands import invoke

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These pages' libraries take seconds to load in a process of their own.
ALREADY_IMPORTED = {"api", "automl", "decision", "devices", "predicting", "providers", "results"}
ALREADY_IMPORTED |= {"certified", "measures", "report", "storage", "design", "designers"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    script = tmp_path / "example.py"
    script.write_text("\n".join(blocks(page, "python")))
    monkeypatch.chdir(tmp_path)
    if page.stem in ALREADY_IMPORTED:
        monkeypatch.syspath_prepend(tmp_path)
        runpy.run_path(script, run_name="__main__")
    else:
        run = subprocess.run([sys.executable, script], capture_output=True, text=True)
        assert run.returncode == 0, run.stderr


def test_the_quick_start_commands_run(tmp_path, monkeypatch):
    lines = "".join(blocks(ROOT / "docs/quickstart.md", "sh")).splitlines()
    commands = [shlex.split(line) for line in lines if re.match(r"fmscreen .*sklearn:", line)]
    assert len(commands) >= 3
    monkeypatch.chdir(tmp_path)
    for command in commands:
        outcome = invoke(command[1:])
        assert outcome.exit_code == 0, (command, outcome.output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_api_page_names_everything_public():
    page = (ROOT / "docs/api.md").read_text()
    names = [*fmscreen.__all__, *(field.name for field in dataclasses.fields(fmscreen.Settings))]
    assert [name for name in names if not re.search(rf"`{name}\b", page)] == []
    assert all(getattr(fmscreen, name) for name in fmscreen.__all__)


def test_the_maps_page_names_every_map_and_option():
    page = (ROOT / "docs/maps.md").read_text()
    entries = fmscreen.Host(installed=False).entries["feature map"].values()
    names = {name for entry in entries for name in (entry.name, *parameters_of(entry.factory))}
    assert [name for name in names if not re.search(rf"`{name}\b", page)] == []
