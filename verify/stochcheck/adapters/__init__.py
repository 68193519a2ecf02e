"""Outside optimizers as sources of runs, so that the same laws apply to them."""

from stochcheck.adapters.frameworks import from_optax, from_torch
from stochcheck.adapters.optimizer import Optimizer
from stochcheck.adapters.solver import from_solver

__all__ = ["Optimizer", "from_optax", "from_solver", "from_torch"]
