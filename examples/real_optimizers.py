"""torch's and optax's optimizers under the same laws as the theorems.

stochcheck run examples/real_optimizers.py
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import optax
import torch

import stochcheck as sc
from stochcheck.adapters import Optimizer, from_optax, from_torch


def step_size(n: Any) -> Any:
    return (n + 10.0) ** -0.6


def heavy_ball(s: Any, g: Any, n: Any) -> None:
    s.velocity = 0.5 * s.velocity + g
    s.x = s.x - step_size(n) * s.velocity


def in_torch(kind: Callable[..., Any], schedule: Callable[[Any], Any], **options: Any) -> Optimizer:
    """Both libraries count steps from 0, and stochcheck from 1."""
    return from_torch(
        lambda parameters: kind(parameters, lr=1.0, **options),
        lambda optimizer: torch.optim.lr_scheduler.LambdaLR(optimizer, lambda count: schedule(count + 1)),
    )


TORCH_SGD = in_torch(torch.optim.SGD, step_size, momentum=0.5)
OPTAX_SGD = from_optax(optax.sgd(lambda count: step_size(count + 1.0), momentum=0.5))
torch_suite = sc.suite("torch/sgd", TORCH_SGD, decay=0.6, offset=10, reference=heavy_ball, state=["velocity"])
optax_suite = sc.suite("optax/sgd", OPTAX_SGD, decay=0.6, offset=10, reference=heavy_ball, state=["velocity"])


def on_the_counterexample(library: str, amsgrad: bool, beta2: float = 0.1) -> sc.Law:
    """f(x) = x/2 on [−1, 1], whose gradient is 4 with chance 0.3 and otherwise −1. Each coordinate is one copy."""
    if library == "torch":
        optimizer = in_torch(torch.optim.Adam, lambda n: 0.5 / n**0.5, betas=(0.0, beta2), amsgrad=amsgrad)
    else:
        kind = optax.amsgrad if amsgrad else optax.adam
        optimizer = from_optax(kind(lambda count: 0.5 / (count + 1.0) ** 0.5, b1=0.0, b2=beta2))
    runs = optimizer.on(
        lambda x, rng: np.where(rng.random(16) < 0.3, 4.0, -1.0), np.zeros(16), project=lambda x: np.clip(x, -1, 1)
    )
    return sc.mean(runs, lambda s: np.mean(s.x + 1) / 2).tends_to(0)


LIBRARIES = sc.grid(library=["torch", "optax"])


@sc.claim("libraries/adam", instances=LIBRARIES, expected="refuted", correction="libraries/amsgrad")
def adam(library: str) -> sc.Law:
    """With a short memory, Adam goes to the wrong end of the interval. That is the algorithm, not a bug."""
    return on_the_counterexample(library, amsgrad=False)


@sc.claim("libraries/amsgrad", instances=LIBRARIES)
def amsgrad(library: str, keeps_maximum: bool = True) -> sc.Law:
    """AMSGrad converges on the same problem."""
    return on_the_counterexample(library, amsgrad=keeps_maximum)


amsgrad.control("adam", keeps_maximum=False)
