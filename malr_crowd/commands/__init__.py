"""The `malr` command. `flags` describes each subcommand, and the module of its name runs it."""
