"""Many candidates: on threads, on a cluster, or resumed from a file."""
