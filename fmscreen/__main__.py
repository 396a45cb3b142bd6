"""The program's entry. It hears Ctrl-C while the commands are still being imported."""

import sys


def run() -> None:
    try:
        from fmscreen.cli import main
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
    main(prog_name="fmscreen")


if __name__ == "__main__":
    run()
