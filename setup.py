"""Builds the Cython extensions. Everything else about the package is in pyproject.toml."""

import os
import subprocess
import sys
import sysconfig

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

# What is being built for, which may be another machine or, on a Mac, two.
TARGET = (sys.platform == "darwin" and os.environ.get("ARCHFLAGS")) or sysconfig.get_platform()

# The vector kernels are compiled once for each level, and one is chosen at run time.
LEVELS = {"baseline": []}
if "x86_64" in TARGET or "amd64" in TARGET or "universal2" in TARGET:
    LEVELS["avx2"] = ["-mavx2", "-mfma", "-mpopcnt"]
    LEVELS["avx512"] = [*LEVELS["avx2"], "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl"]
if sys.platform == "darwin":
    LEVELS = {k: [w for flag in v for w in ("-Xarch_x86_64", flag)] for k, v in LEVELS.items()}

FLAGS = ["-O3", "-g0", "-fno-strict-aliasing", "-std=c++17"]
# These let butterflies and sorting networks unroll, so that they stay in registers.
UNROLL_GCC = ["--param=max-completely-peeled-insns=4000"]
UNROLL_CLANG = ["-mllvm", "-unroll-threshold=4000"]


class BuildUnrolled(build_ext):
    def build_extensions(self) -> None:
        # A Mac's g++ is clang, so the command's name does not tell.
        version = subprocess.check_output([*self.compiler.compiler_so_cxx, "--version"])
        for one in self.extensions:
            one.extra_compile_args += UNROLL_CLANG if b"clang" in version else UNROLL_GCC
        super().build_extensions()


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
    cmdclass={"build_ext": BuildUnrolled},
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
