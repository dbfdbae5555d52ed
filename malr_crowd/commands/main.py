"""The `malr` command: learn from several annotators' labels, or reproduce the paper."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from pkgutil import resolve_name

from malr_crowd.commands import flags
from malr_crowd.labelling import MissingExtra

COMMANDS = {  # each one's flags, and the function that runs it, which is imported only then
    "fit": (flags.fit, "malr_crowd.commands.fit:run"),
    "predict": (flags.predict, "malr_crowd.commands.predict:run"),
    "agreement": (flags.agreement, "malr_crowd.commands.agreement:run"),
    "reproduce": (flags.reproduce, "malr_crowd.commands.paper:reproduce"),
    "fetch": (flags.fetch, "malr_crowd.commands.paper:fetch"),
}


def main(argv: Sequence[str] | None = None) -> int:
    name = "malr"
    try:
        argv = list(sys.argv[1:] if argv is None else argv)
        args = _parser(argv[:1]).parse_args(argv, argparse.Namespace(argv=argv))
        name = f"malr {args.command}"
        run = resolve_name(args.run)  # the slow part of starting
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=sys.stderr)
            run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # whoever read our output, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit would flush again
        return 141
    except (KeyboardInterrupt, Exception) as error:
        if _was_interrupted(error):
            print(f"{name}: interrupted", file=sys.stderr)
            return 130
        if not isinstance(error, ValueError | OSError | MissingExtra):
            raise
        print(f"{name}: error: {error}", file=sys.stderr)
        return 1
    return 0


def _parser(chosen: Sequence[str]) -> argparse.ArgumentParser:
    """It lists every command, but has the flags of the `chosen` one only."""
    from importlib.metadata import version  # slow enough for a Ctrl-C to land in it

    parser = argparse.ArgumentParser(prog="malr", description=__doc__)
    parser.add_argument("--version", action="version", version=version("malr-utils"))
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (add_flags, run) in COMMANDS.items():
        command = commands.add_parser(name, help=add_flags.__doc__, description=add_flags.__doc__)
        command.set_defaults(run=run)
        if name in chosen:
            add_flags(command)
    return parser


def _was_interrupted(error: BaseException | None) -> bool:
    """A library that is being imported may turn Ctrl-C into an error of its own."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None
