"""The `malr` command: learn from several annotators' labels, or reproduce the paper."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from malr_crowd.commands.flags import labels, paper
from malr_crowd.extras import MissingExtra


def main(argv: Sequence[str] | None = None) -> int:
    name = "malr"
    try:
        argv = list(sys.argv[1:] if argv is None else argv)
        args = _parser().parse_args(argv, argparse.Namespace(argv=argv))
        name = f"malr {args.command}"
        command = import_module(f"malr_crowd.commands.{args.command}")  # the slow part of starting
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=sys.stderr)
            command.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # whoever read our output, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit would flush again
        return 141
    except (ValueError, OSError) as error:
        print(f"{name}: error: {error}", file=sys.stderr)
        return 1
    except (KeyboardInterrupt, ImportError, RuntimeError) as error:
        if _was_interrupted(error):
            print(f"{name}: interrupted", file=sys.stderr)
            return 130
        if not isinstance(error, MissingExtra):
            raise
        print(f"{name}: error: {error}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    from importlib.metadata import version  # slow enough for a Ctrl-C to land in it

    parser = argparse.ArgumentParser(prog="malr", description=__doc__)
    parser.add_argument("--version", action="version", version=version("malr-utils"))
    commands = parser.add_subparsers(dest="command", required=True)
    for add_flags in *labels.COMMANDS, *paper.COMMANDS:
        about = add_flags.__doc__
        add_flags(commands.add_parser(add_flags.__name__, help=about, description=about))
    return parser


def _was_interrupted(error: BaseException | None) -> bool:
    """A library that is being imported may turn Ctrl-C into an error of its own."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None
