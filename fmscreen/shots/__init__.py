"""Values measured with shots, on the built-in simulator or on a device."""

from fmscreen.shots.device import Device, Experiment, Run
from fmscreen.shots.estimates import Estimate, Estimates, dry_run

__all__ = ["Device", "Estimate", "Estimates", "Experiment", "Run", "dry_run"]
