"""`embedlint report`."""

from argparse import ArgumentParser, Namespace
from importlib import import_module

from embedlint.api import report
from embedlint.cli import shared
from embedlint.output import REPORT_FORMATS


def add_arguments(parser: ArgumentParser) -> None:
    shared.add_paths(parser)
    shared.add_settings(parser)
    shared.add_output(parser, REPORT_FORMATS)


def run(args: Namespace) -> int:
    """A report is no gate, so findings do not fail it; a model that cannot be read does."""
    paths, disk = shared.inputs_from(args)
    options = shared.options_from(args)
    options["disk"] = disk
    result = report(paths, **options)
    shared.refuse_to_overwrite(args, result)
    unread = [f"{f.path}:{f.line}:{f.column}: {f.message}" for f in result.findings if f.required]
    if result.tables or args.output_format != "text" or not (result.errors or unread):
        render = import_module(f"embedlint.output.report.{args.output_format}").render
        shared.emit(render(result, shared.terminal_for(args)), args)
    shared.complain_of(result)
    shared.complain("error", unread)
    return 2 if result.errors else int(bool(unread))
