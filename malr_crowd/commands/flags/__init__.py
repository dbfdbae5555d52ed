"""The commands' flags. Nothing here imports numpy, so that help and typos answer at once."""
