"""Beyond the paper: tools for people who have a crowd's labels of their own."""

import lazy_loader

# The names in __init__.pyi load on first use, so that `malr --help` does not wait for scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
