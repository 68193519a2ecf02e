"""stochcheck run examples/cooldown/on_digits.py"""

import stochcheck as sc
from cooldown.experiment import ABOUT, Experiment
from cooldown.images import digits
from cooldown.training import Training, small_resnet


@sc.claim("network/cooldown-on-digits", expected="refuted", **ABOUT)
def on_digits(epochs: int = 100) -> dict[str, sc.Law]:
    """A small residual network fits every digit, so the gradient noise dies out and cooling only slows it down.

    This says nothing against the paper, whose experiment is on CIFAR-10.
    """
    return Experiment(Training(small_resnet, digits(), epochs)).cooling_helps()
