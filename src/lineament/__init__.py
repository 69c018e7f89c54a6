"""Face recognition that stays honest on poor photos."""

import lazy_loader

__version__ = "0.1.0"
# Each name in __init__.pyi loads on first use, so that `lineament --help` answers at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
