"""Residual networks, and the paper's protocol for training them."""

import copy
import itertools
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from torch import nn

from cooldown.images import Images

BATCH = 120
STEP_SIZES = (1.0, 1e-1, 1e-2, 1e-3, 1e-4)


def convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    nn.init.kaiming_normal_(layer.weight, mode="fan_out", nonlinearity="relu")
    return nn.Sequential(layer, nn.BatchNorm2d(outputs))


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.body = nn.Sequential(convolution(inputs, outputs, 3, stride), nn.ReLU(), convolution(outputs, outputs, 3))
        self.shortcut = nn.Identity() if stride == 1 else convolution(inputs, outputs, 1, stride)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.body(x) + self.shortcut(x))


def _network(stem: Sequence[nn.Module], widths: Sequence[int]) -> nn.Module:
    blocks = [Residual(*pair) for pair in itertools.pairwise(widths)]
    return nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(widths[-1], 10))


def resnet18() -> nn.Module:
    """The layout of torchvision's, which the paper used, with ten outputs."""
    stem = [convolution(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    return _network(stem, [64, 64, 64, 128, 128, 256, 256, 512, 512])


def small_resnet() -> nn.Module:
    return _network([convolution(1, 8, 3), nn.ReLU()], [8, 8, 16])


class Training:
    """Plain SGD, on a GPU if there is one. A seed fixes the first weights and the order of every epoch."""

    def __init__(self, network: Callable[[], nn.Module], images: Images, epochs: int) -> None:
        self.network, self.epochs = network, epochs
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.pixels, self.labels = (torch.from_numpy(each).to(self.device) for each in images)

    def best_step_size(self) -> float:
        """The paper searches this grid, and does not say by what measure. We take the final training loss."""
        losses = [self.final_losses(0, step_size, [])[0] for step_size in STEP_SIZES]
        return STEP_SIZES[int(np.nanargmin(losses))]

    def final_losses(self, seed: int, step_size: float, cutoffs: Sequence[int]) -> list[float]:
        """With a constant step; then cooled from each cut-off, by step_size/k at the k-th batch after it."""
        torch.manual_seed(seed)
        model, cooled = self.network().to(self.device), {}
        for epoch in range(self.epochs):
            if epoch in cutoffs:
                shrinking = (step_size / k for k in itertools.count(1))
                cooled[epoch] = self._loss(
                    self._train(copy.deepcopy(model), seed, range(epoch, self.epochs), shrinking)
                )
            self._train(model, seed, [epoch], itertools.repeat(step_size))
        return [self._loss(model), *(cooled[cutoff] for cutoff in cutoffs)]

    def _train(self, model: nn.Module, seed: int, epochs: Iterable[int], step_sizes: Iterable[float]) -> nn.Module:
        optimizer = torch.optim.SGD(model.train().parameters())
        orders = (torch.from_numpy(np.random.default_rng([seed, k]).permutation(len(self.labels))) for k in epochs)
        for batch, step_size in zip((b for order in orders for b in order.split(BATCH)), step_sizes, strict=False):
            optimizer.param_groups[0]["lr"] = step_size
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(self.pixels[batch]), self.labels[batch]).backward()
            optimizer.step()
        return model

    @torch.no_grad()
    def _loss(self, model: nn.Module) -> float:
        scores = torch.cat([model.eval()(part) for part in self.pixels.split(BATCH)])
        return float(nn.functional.cross_entropy(scores, self.labels))
