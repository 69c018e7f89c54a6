"""The records that the library returns, and that the commands print."""

import lazy_loader

# Making a dataclass is slow, and a command on photos alone needs few of these.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
