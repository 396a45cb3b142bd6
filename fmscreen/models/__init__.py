"""Classifiers that are sums of Pauli axes: their form, their fitting, and their predictions."""
