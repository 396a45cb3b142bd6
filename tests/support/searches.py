"""Rows to search, and a map that remembers what it was asked."""

import numpy as np

import fmscreen
from fmscreen.run.search_setup import SearchSetup

SPEC = "zz:entanglement=circular,scale=0.6"


def data(n_rows, n_features, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, np.pi, (n_rows, n_features))
    return X, np.cos(X).sum(axis=1) + rng.normal(0, 0.5, n_rows) > 0


class Recording(fmscreen.FeatureMap):
    """Another map's values, remembering each request for them."""

    def __init__(self, spec):
        self.inner, self.requests = fmscreen.feature_map(spec), []

    def source(self, X, memory=1 << 30):
        source = self.inner.source(X, memory)
        values = source.values
        source.values = lambda axes: self.requests.append(list(axes)) or values(axes)
        return source

    @property
    def axes(self):
        return [axis for request in self.requests[:-1] for axis in request]  # less the recount


def setup_of(**options):
    return SearchSetup.of(fmscreen.Settings(**options))
