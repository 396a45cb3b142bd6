"""How every command ends: one message and an exit code, never a traceback for a user's slip."""

import contextlib
import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

import click

from fmscreen._base.errors import InputError, PluginError
from fmscreen._base.threads import any_running
from fmscreen._base.wording import printable
from fmscreen.cli.terminal import note

FAILED, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
GRACE_SECONDS = 0.6  # for an interrupted command to end by itself


class Refusal(click.ClickException):
    exit_code = BAD_INPUT


class MainGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with _interrupts_unmasked(), _library_notes():
                return super().invoke(ctx)
        except KeyboardInterrupt:
            note("Interrupted.")
            _leave(ctx, INTERRUPTED)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the last flush
            ctx.exit(PIPE_CLOSED)
        except OSError as error:
            cause = f"{error.strerror}: {error.filename!r}." if error.filename else error
            raise Refusal(printable(cause)) from error
        except (InputError, PluginError) as error:
            raise Refusal(printable(error)) from error
        except MemoryError as error:
            raise Refusal("Out of memory. Lower --memory, --max-rows or --qubits.") from error


def _leave(ctx: click.Context, code: int) -> None:
    """Python would wait at exit for a pool's thread that is deep in a plugin or a solver."""
    if any_running():
        sys.stdout.flush()
        os._exit(code)
    ctx.exit(code)


@contextlib.contextmanager
def _interrupts_unmasked() -> Iterator[None]:
    """Libraries turn Ctrl-C into errors of their own; this turns those back."""
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        interrupted.set()
        raise KeyboardInterrupt

    with contextlib.ExitStack() as undo:
        usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if usual and threading.current_thread() is threading.main_thread():
            undo.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, interrupt))
        try:
            yield
        except Exception as error:
            if interrupted.is_set():
                raise KeyboardInterrupt from error
            raise


@contextlib.contextmanager
def deadline_after_interrupt() -> Iterator[None]:
    """End the process soon after Ctrl-C, even if a library is deep in code that cannot hear it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    (heard, told), over = os.pipe(), threading.Event()
    os.set_blocking(told, False)

    def watch() -> None:
        with open(heard, "rb", buffering=0) as signals:
            while number := signals.read(1):
                if number[0] == signal.SIGINT and not over.wait(GRACE_SECONDS):
                    note("Interrupted.")
                    os._exit(INTERRUPTED)

    threading.Thread(target=watch, daemon=True).start()
    previous = signal.set_wakeup_fd(told, warn_on_full_buffer=False)
    try:
        yield
    finally:
        over.set()
        signal.set_wakeup_fd(previous)
        os.close(told)


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextlib.contextmanager
def _library_notes() -> Iterator[None]:
    log, handler = logging.getLogger("fmscreen"), _NoteHandler()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
