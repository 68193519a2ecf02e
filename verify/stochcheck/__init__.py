"""Test theorems about stochastic optimisation.

The names below load on first use, so that the command line and the pytest plugin start at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

_EXPORTS = {
    "engine.control": ["repeat", "when"],
    "engine.process": ["Process"],
    "engine.simulation": ["simulate"],
    "errors": ["StepError", "StochcheckError"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stochcheck' has no attribute {name!r}")
    globals()[name] = value = getattr(importlib.import_module(f"stochcheck.{_HOMES[name]}"), name)
    return value
