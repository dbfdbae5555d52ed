"""`python -m malr_utils` is the `malr` command."""

from importlib import import_module

if __name__ == "__main__":
    raise SystemExit(import_module("malr_utils.cli").main())  # forwarded by `moved`
