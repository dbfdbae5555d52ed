"""The `malr` command: flags in, one call, text out. `main.py` lists the subcommands."""
