"""The `vibshift` command: finds the subcommand, and turns errors into exit statuses."""

import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

import click

from vibshift import __version__
from vibshift.core.parallel import tune_memory
from vibshift.core.text import printable
from vibshift.errors import VibshiftError

COMMANDS = (
    "demo",
    "inspect",
    "fit",
    "diagnose",
    "evaluate",
    "trend",
    "status",
    "repair",
    "confirm",
    "serve",
    "bearing",
    "methods",
    "export",
    "bench",
    "datasets",
)
"""Each is the attribute of that name in the module of that name, which must import quickly."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"vibshift.cli.{cmd_name}"), cmd_name)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="vibshift")
def vibshift() -> None:
    """Diagnose bearing and gear faults from vibration, with labels from another machine.

    Exit status: 0 done; 1 done, but some recordings were unusable; 2 nothing done.
    """


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # a log on a full disk must not end a watcher
            print(printable(record.getMessage()), file=sys.stderr)


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """SIGTERM unwinds as Ctrl-C does, so that workers end and half-written files are removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _message(error: Exception) -> str:
    if isinstance(error, VibshiftError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'the output'}: {error.strerror}. Check the disk and the path."
    return f"{type(error).__name__}: {error}. Set VIBSHIFT_DEBUG=1 to see where."


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user sees one message, never a traceback, unless VIBSHIFT_DEBUG is set."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows has a narrow code page
            stream.reconfigure(errors="backslashreplace")
    tune_memory()
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # its idle threads would spin on a core
    log = logging.getLogger("vibshift")
    log.handlers = [_Warnings()]
    log.setLevel(logging.INFO)
    try:
        with _tidy_termination():
            sys.exit(vibshift.main(arguments, prog_name="vibshift", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
    except click.Abort:
        print("Stopped.", file=sys.stderr)
        sys.exit(130)
    except Exception as error:
        if os.environ.get("VIBSHIFT_DEBUG"):
            raise
        print(f"Error: {printable(_message(error))}", file=sys.stderr)
    sys.exit(2)
