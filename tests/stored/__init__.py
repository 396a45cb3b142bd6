"""Files as they were stored, in a folder for each release or format. Never write them again."""

import json
from pathlib import Path

FIRST_RELEASE = Path(__file__).parent / "0.1.0"
VERSIONED = Path(__file__).parent / "versioned-1"  # its estimators and ranking, in format 1
EXPECTED = json.loads((FIRST_RELEASE / "expected.json").read_text())  # what that release computed


def holds(saved, opened):
    """Whether all that was saved is there. Later releases may add keys."""
    if isinstance(saved, dict):
        return all(holds(value, opened[key]) for key, value in saved.items())
    if isinstance(saved, list):
        return all(holds(*pair) for pair in zip(saved, opened, strict=True))
    return saved == opened
