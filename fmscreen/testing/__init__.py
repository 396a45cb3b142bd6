"""The plugin contract as checks. Each function returns what to mend; an empty list is a pass."""

from fmscreen.testing.designers import check_designer
from fmscreen.testing.exporters import check_exporter
from fmscreen.testing.findings import Finding
from fmscreen.testing.maps import check_feature_map
from fmscreen.testing.measures import check_measure
from fmscreen.testing.plugins import check_plugin
from fmscreen.testing.samplers import check_sampler
from fmscreen.testing.scorers import check_scorer

__all__ = [
    "Finding",
    "check_designer",
    "check_exporter",
    "check_feature_map",
    "check_measure",
    "check_plugin",
    "check_sampler",
    "check_scorer",
]
