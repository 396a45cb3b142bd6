"""Built-in plugins get no private door, and names are not used for two things."""

import ast
import collections
import importlib
import re

from tests.support import ROOT

PUBLIC_MODULES = ["fmscreen", "fmscreen.circuits", "fmscreen.shots"]
REFERENCE = ["api", "hooks", "circuits", "searches", "sources", "devices", "measures", "decision"]
REFERENCE += ["terms", "predicting", "designers"]
MANUAL = "\n".join((ROOT / "docs" / f"{page}.md").read_text() for page in REFERENCE)
DOCUMENTED = {
    word for code in re.findall(r"`([^`\n]+)`", MANUAL) for word in re.findall(r"\w+", code)
}
CORE = {path: ast.parse(path.read_text()) for path in sorted((ROOT / "fmscreen").rglob("*.py"))}
PLUGINS = {path: ast.parse(path.read_text()) for path in sorted((ROOT / "plugins").rglob("*.py"))}


def nodes(tree, kind):
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def members(kind):
    """What a class defines: methods, fields, and attributes that its methods set."""
    names = {node.name for node in kind.body if isinstance(node, ast.FunctionDef)}
    for node in kind.body:
        if isinstance(node, ast.AnnAssign | ast.Assign):
            names |= {n.id for n in nodes(node, ast.Name) if isinstance(n.ctx, ast.Store)}
    stored = (node for node in nodes(kind, ast.Attribute) if isinstance(node.ctx, ast.Store))
    return names | {node.attr for node in stored if getattr(node.value, "id", "") == "self"}


def names_from_core(tree):
    for node in nodes(tree, ast.ImportFrom):
        if node.module.split(".")[0] == "fmscreen":
            yield from ((node.module, alias.name) for alias in node.names)
    for node in nodes(tree, ast.Import):
        yield from ((one.name, "") for one in node.names if one.name.startswith("fmscreen."))
    for node in nodes(tree, ast.Attribute):
        if isinstance(node.value, ast.Name) and node.value.id == "fmscreen":
            yield "fmscreen", node.attr


def test_built_in_plugins_import_only_documented_names():
    used = {pair for tree in PLUGINS.values() for pair in names_from_core(tree)}
    for path in (ROOT / "plugins").rglob("*.pyx"):
        used |= {("fmscreen", name) for name in re.findall(r"\bfmscreen\.(\w+)", path.read_text())}
    public = {(m, name) for m in PUBLIC_MODULES for name in importlib.import_module(m).__all__}
    assert len(used) > 40 and used - public == set()
    assert {name for _, name in used} - DOCUMENTED == set()


def test_built_in_plugins_use_only_documented_members():
    """By name, whatever the object: so it errs on the strict side."""
    exported = (
        getattr(m, n) for m in map(importlib.import_module, PUBLIC_MODULES) for n in m.__all__
    )
    classes = {base.__name__ for one in exported if isinstance(one, type) for base in one.__mro__}
    offered = set()
    for tree in CORE.values():
        offered.update(*(members(one) for one in nodes(tree, ast.ClassDef) if one.name in classes))
    used = set()
    for tree in PLUGINS.values():
        used |= {node.attr for node in nodes(tree, ast.Attribute)}
        used |= {node.name for node in nodes(tree, ast.FunctionDef)}
        used |= {node.arg for node in nodes(tree, ast.keyword)}
    for path in (ROOT / "plugins").rglob("*.pyx"):
        used |= set(re.findall(r"\.(\w+)", path.read_text()))
    # A private name that a plugin also sets on its own objects is its own.
    own = {
        name
        for tree in PLUGINS.values()
        for one in nodes(tree, ast.ClassDef)
        for name in members(one)
    }
    shared = {name for name in used & offered if not (name.startswith("_") and name in own)}
    assert len(shared) > 60
    assert sorted(name for name in shared - DOCUMENTED if not name.startswith("__")) == []


def test_only_internals_use_a_frameworks_private_names():
    classes = (one for tree in PLUGINS.values() for one in nodes(tree, ast.ClassDef))
    own = {name for one in classes for name in members(one)} | {"_replace", "_fields"}
    users = set()
    for path, tree in PLUGINS.items():
        names = {node.attr for node in nodes(tree, ast.Attribute)}
        names |= {str(node.value) for node in nodes(tree, ast.Constant)}
        if any(re.fullmatch(r"_[a-z]\w*", name) for name in names - own):
            users.add(f"{path.parent.name}.{path.stem}")
    assert users == {"cirq.internals", "pennylane.internals", "qiskit.internals"}


def test_no_two_classes_share_a_name():
    trees = [*CORE.values(), *PLUGINS.values()]
    counts = collections.Counter(one.name for tree in trees for one in nodes(tree, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []
