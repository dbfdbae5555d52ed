"""The `malr` command: learn from several annotators' labels, or reproduce the paper."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

COMMANDS = ("fit", "agreement", "reproduce", "fetch")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="malr", description=__doc__)
    parser.add_argument("--version", action="version", version=version("malr-utils"))
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name in COMMANDS:
        command = import_module(f"malr_utils.commands.{name}")
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    args = parser.parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=sys.stderr)
            args.run(args)
    except (ValueError, OSError) as error:
        print(f"malr {args.command}: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"malr {args.command}: interrupted", file=sys.stderr)
        return 130
    return 0
