"""The paired comparison, for any network and images."""

from functools import cache
from typing import Any

import stochcheck as sc
from cooldown.sign_test import UsuallyLower
from cooldown.training import Training

CUTOFFS = (0.7, 0.8, 0.9, 0.95)
ABOUT: dict[str, Any] = {
    "statement": r"\mathbb{P}(\text{training loss, cooled} < \text{training loss, constant step}) > 1/2",
    "source": "Mertikopoulos et al. (arXiv:2006.11144), Figure 2(b)",
    "reconstructed": True,
}


class Experiment:
    """One run gives every cut-off's loss, and is kept, so that the laws and any control share it."""

    def __init__(self, training: Training) -> None:
        self.epochs, self.step_size = training.epochs, training.best_step_size()
        cutoffs = [int(share * self.epochs) for share in CUTOFFS]
        self.runs = sc.adapters.from_solver(cache(lambda seed, _: training.final_losses(seed, self.step_size, cutoffs)))

    def cooling_helps(self, reverse: bool = False) -> dict[str, sc.Law]:
        return {
            f"cooled after {share:.0%}, from a step of {self.step_size:g}": UsuallyLower(
                self.runs, lambda s, k=k: s.x[[0, k] if reverse else [k, 0]], self.epochs
            )
            for k, share in enumerate(CUTOFFS, 1)
        }
