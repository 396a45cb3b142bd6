"""Runs candidates on prepared rows: on threads, on a cluster, or resumed from a file."""
