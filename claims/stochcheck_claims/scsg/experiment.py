"""Section 7. Its settings are lost; these are ours, chosen to fit the epochs that it reports."""

from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import brentq

import stochcheck as sc
from stochcheck_claims.scsg.setting import claim

DATA_SETS = [{"n": 40, "d": 4}, {"n": 200, "d": 20}]


class Experiment:
    """Every coordinate starts far out on a shelf of the penalty. Escape means that f is halfway to its minimum."""

    def __init__(self, n: int, d: int, b: int = 1) -> None:
        self.f = f = sc.finite_sums.sigmoid_classifier(n, d)
        self.start = start = np.full(d, -brentq(lambda t: f.value(np.full(d, -t)) - 2.2, 3, 30) if d == 4 else -6.0)
        lowest = sc.simulate(sc.methods.gd(f, 0.5).starting_at(np.zeros(d)), steps=500).final.x[0]
        self.halfway = (f.value(start) + f.value(lowest)) / 2
        kicks: Any = {"eta": 1.0, "eps": 0.03, "wait": 1}
        self.methods = {
            "CNC-SCSG": sc.methods.cnc_scsg(f, start, b=b, r=2.0, **kicks),
            "CNC-SGD": sc.methods.cnc_sgd(f, start, eta=1.0, r=2.0, wait=1),
            "CNC-GD": sc.methods.cnc_gd(f, start, r=2.0, **kicks),
            "PGD": sc.methods.pgd(f, start, radius=0.1, **kicks),
            "SCSG, no kick": sc.methods.scsg(f, 1.0, b).starting_at(start),
        }

    def epochs(self, *names: str) -> dict[str, Any]:
        return {
            name: sc.hitting_time(self.methods[name], lambda s: self.f.value(s.x) <= self.halfway) for name in names
        }

    def figure(self, against: str) -> sc.Figure:
        series = []
        for name, process in self.methods.items():
            epochs = np.unique(np.geomspace(1, 1000 if "GD" in name and "SGD" not in name else 60, 30).astype(int))
            saved = sc.simulate(process, steps=epochs[-1], runs=15, save_at=epochs).saved
            values = np.median([[self.f.value(x) for x in runs] for runs in saved.x], 1)
            series.append(
                sc.Series.of(name, epochs if against == "epochs" else np.median(saved.calls, 1) / self.f.n, values)
            )
        return sc.Figure(
            title=f"The median objective against {against}", x_label=against, y_label="f", series=series, log_y=False
        )


@claim(
    "escape-experiment",
    "Section 7 and Figure 1",
    r"\text{CNC-SCSG escapes in far fewer epochs than CNC-GD and PGD}",
    instances=DATA_SETS,
)
def escape_experiment(n: int, d: int, full_batch: bool = False) -> dict[str, sc.Law]:
    """At least ten times fewer; the paper reports about 10 epochs against 250 and 350.

    An epoch of SCSG costs about twice one of gradient descent, so the figures show oracle calls too.
    """
    experiment = Experiment(n, d, b=n if full_batch else 1)
    figures = [partial(experiment.figure, against) for against in ("epochs", "oracle calls / n") if not full_batch]
    return {
        "against CNC-GD": sc.increasing(experiment.epochs("CNC-SCSG", "CNC-GD"), by=10).showing(*figures),
        "against PGD": sc.increasing(experiment.epochs("CNC-SCSG", "PGD"), by=10),
    }


escape_experiment.control("one-update-an-epoch", full_batch=True)


@claim(
    "errata/gain-from-the-kick",
    "Section 7",
    r"\text{the kick accounts for the gain: it at least halves the epochs to escape}",
    instances=DATA_SETS,
    expected="refuted",
    correction="scsg/lemmas/gain-from-updates",
)
def gain_from_the_kick(n: int, d: int) -> sc.Law:
    """With our reconstructed settings, SCSG without any kick escapes about as soon.

    The reading refuted here is ours too.
    """
    return sc.increasing(Experiment(n, d).epochs("CNC-SCSG", "SCSG, no kick"), by=2)


@claim(
    "lemmas/gain-from-updates",
    "Section 7",
    r"\text{without kicks, } n \text{ updates an epoch escape ten times sooner than one}",
    instances=DATA_SETS,
)
def gain_from_updates(n: int, d: int, full_batch: bool = False) -> sc.Law:
    """The gain comes from n/b updates an epoch. The start is a plateau, and already second-order stationary."""
    experiment = Experiment(n, d, b=n if full_batch else 1)
    f, start = experiment.f, experiment.start
    reason = (
        f"‖∇f‖ = {np.linalg.norm(f.gradient(start)):.2g}, and the least curvature is {f.least_curvature(start):.2g}"
    )
    sc.assume(sc.Assumption.that(bool(f.is_second_order_stationary(start, 0.03, 0.03**0.4)), "a plateau", reason))
    experiment.methods["GD, no kick"] = sc.methods.gd(f, 1.0).starting_at(start)
    return sc.increasing(experiment.epochs("SCSG, no kick", "GD, no kick"), by=10)


gain_from_updates.control("one-update-an-epoch", full_batch=True)
