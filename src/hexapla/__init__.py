"""A better translation out of several machine-translation engines than any one of them gives.

`__init__.pyi` lists the names. Each loads on first use, so that importing the package costs nothing.
"""

import lazy_loader

from hexapla.core.version import VERSION

__version__ = VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
