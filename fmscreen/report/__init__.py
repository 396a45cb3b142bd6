"""A ranking as rows, a table, plots, or one HTML page. Libraries load only when they are used."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
