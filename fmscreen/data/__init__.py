"""From files and arrays as people keep them to the numbers that a feature map takes."""

from fmscreen.data.convert import as_table
from fmscreen.data.dataset import Dataset, read_dataset
from fmscreen.data.options import ReadOptions
from fmscreen.data.preprocess import Preprocessor
from fmscreen.data.table import Column, Table
from fmscreen.data.usefulness import useful_columns

__all__ = [
    "Column",
    "Dataset",
    "Preprocessor",
    "ReadOptions",
    "Table",
    "as_table",
    "read_dataset",
    "useful_columns",
]
