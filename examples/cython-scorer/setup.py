from pathlib import Path

from Cython.Build import cythonize
from setuptools import setup

import fmscreen

# Cython looks for fmscreen/cuts.pxd on sys.path, where an editable install does not appear.
FOLDER = str(Path(fmscreen.__file__).parents[1])

setup(
    py_modules=["fmscreen_lopsided"],
    ext_modules=cythonize("lopsided.pyx", include_path=[FOLDER], build_dir="build"),
)
