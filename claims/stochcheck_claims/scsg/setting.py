"""The reconstructed parameters, on tilted cosines."""

from dataclasses import dataclass
from math import ceil, log, sqrt
from typing import Any

import stochcheck as sc

PAPER = "Liang et al. (arXiv:2103.04413)"
L = RHO = 1.5  # bounds for every instance of the tilted cosines


def claim(name: str, where: str, statement: str, **options: Any) -> Any:
    if name.startswith("errata/"):
        options["note"] = (
            "Our copy of the SCSG paper lacks its algorithm boxes and theorem statements. "
            "These findings apply to our reconstruction, and the full paper may settle them."
        )
    return sc.claim(f"scsg/{name}", statement=statement, source=f"{PAPER}, {where}", reconstructed=True, **options)


@dataclass(frozen=True)
class Tuning:
    """η and the wait follow the paper's constraints, with γ constant. The kick and f_thres are ours.

    So these claims test the paper's headline, and not its whole table: see scsg/errata/constant-step.
    """

    eps: float
    n: int = 32
    b: int = 4
    gamma: float = 1 / 6

    @property
    def eps_h(self) -> float:
        return sqrt(RHO) * self.eps**0.4

    @property
    def eta(self) -> float:
        return self.gamma * (self.b / self.n) ** (2 / 3) / L

    @property
    def wait(self) -> int:
        return ceil(4 * log(1 / self.eps_h) / (self.eta * self.n / self.b * self.eps_h))

    @property
    def r(self) -> float:
        return 0.1 * self.eps_h**2

    @property
    def f_thres(self) -> float:
        return 0.05 * self.eps_h**4

    @property
    def gain(self) -> float:
        """The decrease in an epoch, for each unit of ‖∇f‖²."""
        return self.gamma * (self.n / self.b) ** (1 / 3) / (5 * L)

    def flat_saddle(self, **options: Any) -> sc.finite_sums.TiltedCosines:
        """As flat as a saddle can be and still fall clearly short of second-order stationarity."""
        f = sc.finite_sums.tilted_cosines(self.n, mu=1.5 * self.eps_h, **options)
        sc.assume(f.smooth_summands, f.has_cnc(f.start))
        return f

    def cnc_scsg(self, f: sc.finite_sums.TiltedCosines, **changes: Any) -> sc.Process:
        usual: dict[str, Any] = {"eta": self.eta, "b": self.b, "r": self.r, "eps": self.eps, "wait": self.wait}
        return sc.methods.cnc_scsg(f, f.start, **usual | changes)

    def is_stationary(self, f: sc.finite_sums.FiniteSum, x: Any) -> Any:
        return f.is_second_order_stationary(x, self.eps, self.eps_h)
