"""A ranking's tables, under the report's own name."""

from fmscreen.results.markup import table_html
from fmscreen.results.tables import frame, rows

__all__ = ["frame", "rows", "table_html"]
