"""Values measured with shots, on the built-in simulator or on a device."""

from fmscreen.shots.device import Device, Experiment, Run

__all__ = ["Device", "Experiment", "Run"]
