"""Wireless sensor networks as Gymnasium and PettingZoo environments.

Importing this package registers the environments. Everything else loads on first use.
"""

import lazy_loader

from wsn_gym.envs.registry import register_installed

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_installed()
