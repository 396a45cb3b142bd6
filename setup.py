"""Builds the Cython extensions. Everything else about the package is in pyproject.toml."""

import os
import platform

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# The vector kernels are compiled once for each level, and one is chosen at run time.
LEVELS = {"baseline": []}
if platform.machine().lower() in ("x86_64", "amd64"):
    LEVELS["avx2"] = ["-mavx2", "-mfma", "-mpopcnt"]
    LEVELS["avx512"] = [*LEVELS["avx2"], "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]

# The second flag lets butterflies and sorting networks unroll, so that they stay in registers.
FLAGS = [
    "-O3",
    "--param=max-completely-peeled-insns=4000",
    "-g0",
    "-fno-strict-aliasing",
    "-std=c++17",
]


def extension(name: str, folder: str = "", flags: tuple[str, ...] = ()) -> Extension:
    return Extension(
        name,
        [folder + name.replace(".", "/") + ".pyx"],
        language="c++",
        include_dirs=["fmscreen/kernels"],
        depends=["fmscreen/kernels/vectors.h"],
        extra_compile_args=[*FLAGS, *flags],
    )


setup(
    packages=find_packages(include=["fmscreen", "fmscreen.*"]) + find_packages("plugins"),
    options={"build_ext": {"parallel": os.cpu_count()}},
    ext_modules=cythonize(
        [
            extension("fmscreen.kernels.cpu"),
            extension("fmscreen.cuts"),
            extension("fmscreen_plugins.scorers.additive", "plugins/"),
            *(extension(f"fmscreen.kernels.{level}", flags=(*f,)) for level, f in LEVELS.items()),
        ],
        build_dir="build",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
        },
    ),
)
