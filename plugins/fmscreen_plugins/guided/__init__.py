"""Guided search: low weights first, then variations on the best axes, then whole rows."""
