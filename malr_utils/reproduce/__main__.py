"""Compute the paper's tables, figures and verdicts from the data."""

import argparse
import sys
import warnings


def main() -> None:
    # Here, so that Ctrl-C is handled while the libraries load.
    from malr_utils.reproduce.command import add_flags, reproduce
    from malr_utils.reproduce.steps import STEPS

    parser = argparse.ArgumentParser(prog="python -m malr_utils.reproduce", description=__doc__)
    add_flags(parser, STEPS)
    warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=sys.stderr)
    reproduce(STEPS, parser.parse_args())


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        print("Interrupted. Run again to resume.", file=sys.stderr)
        sys.exit(130)
