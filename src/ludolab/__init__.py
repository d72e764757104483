"""A lab for automated game design: play, measure, solve, balance and generate games written as text."""

import lazy_loader

from ludolab.core import forking as _forking

__version__ = "0.2.0"

# The names in `__init__.pyi` are imported on first use, so that `ludolab --help` need not wait for Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_forking.watch_for_forks()
