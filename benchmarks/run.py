"""Times fmscreen beside its peers: `python benchmarks/run.py [--quick] [NAME ...]`."""

import argparse
import importlib
import os
import platform

NAMES = (
    *("scan", "states", "matrices", "training", "deciding", "variations", "scaling", "limits"),
    *("sums", "sketches"),
    *("providers", "functions", "wide", "guided", "shots", "automl", "cluster", "command_line"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(NAMES)}")
    parser.add_argument("--quick", action="store_true", help="small inputs, to see that it runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"unknown benchmark: {', '.join(unknown)}")
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ[variable] = "1"  # before any library starts its threads

    from fmscreen import kernels

    print(f"Python {platform.python_version()}, {kernels.active().__name__}")
    print(f"{'Job':<62}{'fmscreen':>14}{'peer':>16}{'ratio':>10}")
    for name in arguments.names or NAMES:
        module = importlib.import_module(name)
        print(f"\n{name}: {(module.__doc__ or '').splitlines()[0]}", flush=True)
        module.run(arguments.quick)


if __name__ == "__main__":
    main()
