import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from fmscreen import kernels

os.environ.setdefault("MPLBACKEND", "agg")
# A run in the background inherits Ctrl-C ignored, and the tests that send it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.register_profile("emulated", settings.get_profile("seeded"), max_examples=10)
settings.load_profile("seeded")


@pytest.fixture(params=kernels.supported_levels())
def level(request, monkeypatch):
    """Runs a test once at each vector level that this processor has."""
    monkeypatch.setenv(kernels.LEVEL_VARIABLE, request.param)
    assert kernels.active().__name__.endswith(request.param)
