"""stochcheck run examples/cooldown/on_cifar10.py --set folder=FOLDER"""

from functools import cache
from pathlib import Path

import stochcheck as sc
from cooldown.experiment import ABOUT, Experiment
from cooldown.images import cifar10
from cooldown.training import Training, resnet18


@cache
def experiment(folder: str, epochs: int) -> Experiment:
    return Experiment(Training(resnet18, cifar10(Path(folder).expanduser()), epochs))


@sc.claim("network/cooldown-on-cifar10", **ABOUT)
def on_cifar10(folder: str = "cifar-10", epochs: int = 100, reverse: bool = False) -> dict[str, sc.Law]:
    """Ending with 1/n steps lowers ResNet-18's training loss, from each of the paper's cut-offs."""
    return experiment(str(folder), epochs).cooling_helps(reverse)


on_cifar10.control("the-other-way-round", reverse=True)
