"""`embedlint schema`."""

import sys
from argparse import ArgumentParser, Namespace

from embedlint.spec.generate import SCHEMAS, json_schema


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("kind", nargs="?", choices=list(SCHEMAS), default="model", help="default: model")


def run(args: Namespace) -> int:
    sys.stdout.write(json_schema(args.kind))
    return 0
