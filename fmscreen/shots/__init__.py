"""Values measured with shots, on the built-in simulator or on a device."""

from fmscreen.shots.device import Device, Experiment, JobState, QueuedDevice, Run

__all__ = ["Device", "Experiment", "JobState", "QueuedDevice", "Run"]
