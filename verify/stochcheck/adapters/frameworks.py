"""torch.optim and optax. Both run in float64, and neither is imported until it is used."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stochcheck.adapters.optimizer import Optimizer, Update


def from_torch(optimizer: Callable[[list[Any]], Any], scheduler: Callable[[Any], Any] | None = None) -> Optimizer:
    """`optimizer(parameters)` makes a torch.optim optimizer, and `scheduler(optimizer)` one to step after it."""
    import torch

    def begin(start: np.ndarray, seed: int) -> Update:
        # A lone run keeps its own shape, which matters to an optimizer that treats matrices specially.
        values = start[0].copy() if len(start) == 1 else start.copy()
        gradients = np.zeros_like(values)
        parameter = torch.from_numpy(values).requires_grad_()
        made = optimizer([parameter])
        schedule = scheduler(made) if scheduler else None
        own_draws = torch.Generator().manual_seed(seed).get_state()

        def update(x: np.ndarray, gradient: np.ndarray) -> np.ndarray:
            nonlocal own_draws
            values[...], gradients[...] = x.reshape(values.shape), gradient.reshape(values.shape)
            parameter.grad = torch.from_numpy(gradients)
            outside = torch.get_rng_state()
            torch.set_rng_state(own_draws)
            try:
                made.step()
                own_draws = torch.get_rng_state()
            finally:
                torch.set_rng_state(outside)
            if schedule:
                schedule.step()
            return parameter.detach().numpy().reshape(x.shape).copy()

        return update

    return Optimizer(begin)


def from_optax(transformation: Any) -> Optimizer:
    """It is mapped over the runs, so a global norm or a trust ratio stays within each."""
    import jax
    import optax

    def one(x: Any, gradient: Any, state: Any) -> Any:
        updates, state = transformation.update(gradient, state, x)
        return optax.apply_updates(x, updates), state

    step = jax.jit(jax.vmap(one))

    def begin(start: np.ndarray, seed: int) -> Update:
        def own_key(leaf: Any) -> Any:
            """Every run would otherwise start from the same key, and so share the optimizer's noise."""
            typed = jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key)
            if not typed and (leaf.dtype != np.uint32 or leaf.shape != (len(start), 2)):
                return leaf
            return jax.vmap(jax.random.fold_in)(
                leaf, np.random.default_rng(seed).permutation(len(start)).astype(np.uint32) + np.uint32(seed)
            )

        with jax.enable_x64():
            state = jax.tree.map(own_key, jax.vmap(transformation.init)(start))

        def update(x: np.ndarray, gradient: np.ndarray) -> np.ndarray:
            nonlocal state
            with jax.enable_x64():
                moved, state = step(x, gradient, state)
            return np.asarray(moved)

        return update

    return Optimizer(begin, independent=True)
