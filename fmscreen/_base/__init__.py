"""Helpers that know nothing of feature maps: errors, arrays, specs, threads and wording."""
