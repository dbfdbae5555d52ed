"""What is raised when an optional extra is wanted and absent."""


class MissingExtra(ImportError):
    """Its message says what to install, so the command shows it without a traceback."""
