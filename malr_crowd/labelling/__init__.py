"""Labels for new items: `Labeller`, its three kinds of input, and its saved format."""


class MissingExtra(ImportError):
    """An optional extra is wanted and absent. The message says what to install."""
