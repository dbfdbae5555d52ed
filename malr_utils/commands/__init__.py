"""The subcommands of `malr`. Each has `add_arguments(parser)` and `run(args)`."""
