"""Choosing the command, and turning whatever goes wrong into a message and an exit code."""

import argparse
import gc
import io
import os
import sys
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import NoReturn

from embedlint import __version__
from embedlint.cli.shared import INTERRUPTED, complain
from embedlint.core.errors import EmbedlintError

COMMANDS = {
    "check": "find faults in embedding tables (the default)",
    "report": "show every table's size and memory, and the ways to save memory",
    "size": "work out the minimum width for a lookup of k out of n ids",
    "diff": "show what changed in tables, memory and findings since a git revision",
    "record": "size every table from a short run of your training command",
    "profile": "measure the ids and bag sizes in a data set",
    "inspect": "measure the rank, dead rows and quantization error of trained weights",
    "narrow": "measure the ranking quality that two trained tables keep at each narrower width",
    "rule": "list, explain or test rules",
    "schema": "print the JSON Schema of models, settings or rule files",
    "server": "run the language server",
}
_LONG_RUNNING = {"server", "record", "profile", "inspect", "narrow"}
# argparse makes a formatter for each argument that is added. One with no width is slow to import what finds it.
_FORMATTER = partial(argparse.HelpFormatter, width=80)


def main() -> NoReturn:
    # Python leaves a stream that was closed before it started as None. Output must then fail, and not vanish.
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if not _LONG_RUNNING.isdisjoint(sys.argv[1:2]):
        sys.exit(run(sys.argv[1:]))
    gc.disable()  # a check collects between files by itself
    code = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(code)  # or Python would free a large model object by object on its way out


def run(arguments: list[str]) -> int:
    try:
        code = _dispatch(arguments)
        sys.stdout.flush()
        return code
    except EmbedlintError as error:
        complain("error", error.args)
    except KeyboardInterrupt:
        complain("error", ["interrupted"])
        return INTERRUPTED
    except MemoryError:
        complain("error", ["out of memory"])
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            complain("error", [f"{error.filename or 'cannot write the output'}: {error.strerror or error}"])
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python fails again as it flushes on exit
    return 2


def _dispatch(arguments: list[str]) -> int:
    first = arguments[0] if arguments else "--help"
    if first in ("-h", "--help", "help"):
        print(_overview())
        return 0 if arguments else 2
    if first in ("-V", "--version"):
        print(f"embedlint {__version__}")
        return 0
    name, arguments = (first, arguments[1:]) if first in COMMANDS else ("check", arguments)
    if name != first and first.isalpha() and not os.path.exists(first):
        from embedlint.core.spelling import did_you_mean

        raise EmbedlintError(f"`{first}` is neither a command nor a path. {did_you_mean(first, COMMANDS)}")
    command = import_module(f"embedlint.cli.{name}")
    parser = argparse.ArgumentParser(
        f"embedlint {name}", description=COMMANDS[name], allow_abbrev=False, formatter_class=_FORMATTER
    )
    command.add_arguments(parser)
    parser.formatter_class = argparse.HelpFormatter
    args, left_over = parser.parse_known_args(arguments)
    if left_over:  # paths on both sides of an option need a second, slower pass
        args = parser.parse_args(arguments) if "--" in arguments else parser.parse_intermixed_args(arguments)
    code: int = command.run(args)
    return code


def _overview() -> str:
    commands = "\n".join(f"  {name:9}{purpose}" for name, purpose in COMMANDS.items())
    return (
        "A linter for the embedding tables of ML models.\n\n"
        f"usage: embedlint [COMMAND] [PATH...] [options]\n\ncommands:\n{commands}\n\n"
        "`embedlint COMMAND --help` lists a command's options."
    )
