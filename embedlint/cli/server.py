"""`embedlint server`."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="has no effect: the server always uses standard streams")


def run(args: Namespace) -> int:
    from embedlint.server.protocol import Server

    return Server().serve()
