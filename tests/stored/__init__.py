"""Files as each release wrote them, in a folder named for it. Never write them again."""

from pathlib import Path

FIRST_RELEASE = Path(__file__).parent / "0.1.0"
