"""Files written in each released format must keep opening whole. Never regenerate them."""

import json
from pathlib import Path

import numpy as np

import fmscreen
from fmscreen.running import resume

STORED = Path(__file__).parent / "stored"
ROWS = np.arange(60.0)
X = np.column_stack([np.sin(ROWS * 1.7), np.cos(ROWS * 0.6), ROWS * 7 % 11])
Y = np.array(["a", "b", "c"])[(X[:, 0] > 0) * 1 + (X[:, 1] > 0.3)]


def holds(saved, opened):
    """Whether all that was saved is there. Later releases may add keys."""
    if isinstance(saved, dict):
        return all(holds(value, opened[key]) for key, value in saved.items())
    if isinstance(saved, list):
        return all(holds(*pair) for pair in zip(saved, opened, strict=True))
    return saved == opened


def test_a_format_1_result_opens_whole_and_verifies():
    text = (STORED / "result-1.json").read_text()
    assert holds(json.loads(text), fmscreen.Ranking.from_json(text).to_dict())
    assert [finding.status for finding in fmscreen.verify(text, X, Y)] == ["verified"] * 2


def test_a_format_1_resume_file_opens_whole():
    with (STORED / "resume-1.jsonl").open("rb") as file:
        saved = list(resume._read(file).values())
    assert len(saved) == 2
    assert all(holds(one, fmscreen.Result.from_dict(one).to_dict()) for one in saved)
