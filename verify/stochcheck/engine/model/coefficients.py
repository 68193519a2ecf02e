"""The model's Aₙ, bₙ and Σₙ, for every n.

In floating point, x − γg loses the step once γ is under 10⁻¹⁶, and high precision is too slow for many draws. So each
quantity's level comes from many draws at one moderate n, and its change with n from a few draws in high precision.
"""

from dataclasses import dataclass

import numpy as np

from stochcheck.engine.model import Inapplicable
from stochcheck.engine.model.bias import moving_centre
from stochcheck.engine.model.centre import Centre
from stochcheck.engine.model.curvature import Curvature, measure_curvature
from stochcheck.engine.model.drift import GROUPS, ULP, Drift, Widths
from stochcheck.engine.model.precision import FINAL_NODES, NEGLIGIBLE, FewDraws, constant_part, digits_for

_ROUNDING = 16 * ULP  # in one move


@dataclass(frozen=True)
class Coefficients:
    """Each array has a row for each of the `nodes`, and `at` interpolates between them.

    Aₙ is `constant` + `varying`, so that the second keeps its digits however small it is.
    """

    nodes: np.ndarray
    constant: np.ndarray
    varying: np.ndarray
    covariance: np.ndarray  # of the noise, at the moderate n
    noise_scale: np.ndarray  # of each coordinate's noise, relative to that
    curvature: Curvature  # at the moderate n
    curvature_scale: np.ndarray  # of each row, relative to that
    force: np.ndarray  # bₙ
    shift: np.ndarray  # from the centre at the moderate n to the final one
    exact_mean: bool  # mirrored draws cancel, so the force is known. Otherwise it is taken for 0
    drift_error: float  # relative
    noise_error: float

    def at(self, values: np.ndarray, n: np.ndarray) -> np.ndarray:
        """As powers of n where that is possible, and otherwise linearly in ln n."""
        clock = np.log(self.nodes)
        left = (np.searchsorted(clock, np.log(n)) - 1).clip(0, len(clock) - 2)
        share = ((np.log(n) - clock[left]) / np.diff(clock)[left]).reshape(-1, *[1] * (values.ndim - 1))
        before, after = values[left], values[left + 1]
        power = np.sign(before) * np.exp((1 - share) * np.log(abs(before)) + share * np.log(abs(after)))
        return np.where(np.sign(before) * np.sign(after) > 0, power, (1 - share) * before + share * after)


def measure(
    drift: Drift, finest: Drift, centre: Centre, chosen: Widths, nodes: np.ndarray, seed: np.random.SeedSequence
) -> Coefficients:
    """`finest` has more draws than `drift`, since it is needed at the centre alone."""
    step, widths = drift.step, chosen.widths
    moves = finest.moves(centre.point[None])[0]
    few = FewDraws(step, centre, widths, seed)
    scales = np.array([few.scales(n) for n in nodes]) / few.scales(drift.n)
    noise_scale = scales[:, 0]
    # What the few draws never showed is taken to change with n as the noise does.
    jacobian_scale, curvature_scale = (
        np.where(np.isfinite(each).all(0), each, noise_scale) for each in (scales[:, 1], scales[:, 2])
    )
    rounding = _ROUNDING * (abs(centre.point) + moves.std(0) + widths)
    noisy = moves.std(0) > rounding
    covariances = np.array([np.atleast_2d(np.cov(part.T, ddof=0)) for part in np.split(moves * noisy, GROUPS)])

    jacobians = drift.jacobians(centre.point, widths)
    correction = _correction(drift, few, jacobians.mean(0), rounding, widths)
    if correction.any() and not noisy.any():
        raise Inapplicable("the noise is purely multiplicative")
    constant, varying = _split(few, nodes, _scaled(correction, jacobian_scale))
    can_curve = ~centre.clocks & (np.isfinite(scales[:, 2]).all(0) | step.jumps)
    curvature = measure_curvature(drift, centre, widths, rounding, can_curve, finest.count // 2)

    exact_mean = not correction.any() and bool(np.all(moves.reshape(-1, 2, step.size).mean(1).std(0) <= rounding))
    force, shift = np.zeros((len(nodes), step.size)), np.zeros(step.size)
    if exact_mean:
        force, shift = moving_centre(few, nodes, constant, varying)
    return Coefficients(
        nodes=nodes,
        constant=constant,
        varying=varying,
        covariance=covariances.mean(0),
        noise_scale=_scaled(noisy[:, None], noise_scale)[..., 0],
        curvature=curvature,
        curvature_scale=_scaled(curvature.rows[:, None], curvature_scale)[..., 0],
        force=force,
        shift=shift,
        exact_mean=exact_mean,
        drift_error=_eigenvalue_error(jacobians, centre.free) + chosen.error if correction.any() else 0.0,
        noise_error=_relative_error(np.einsum("gii->gi", covariances)),
    )


def _correction(
    drift: Drift, few: FewDraws, jacobian: np.ndarray, rounding: np.ndarray, widths: np.ndarray
) -> np.ndarray:
    """In the rows where the Jacobian is random: what many draws give, less what the one in high precision does."""
    above, below = drift.moves(few.centre.point + np.outer([1, -1], few.direction))
    is_random = np.ptp(above - below, axis=0) > 4 * rounding
    correction = jacobian - few.jacobian(drift.n).astype(float)
    return np.where(is_random[:, None] & (abs(correction) > rounding[:, None] / widths), correction, 0)


def _scaled(level: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """`level` at each node, with each row scaled as its few draws were."""
    matters = level.any(1)
    if not np.isfinite(scale[:, matters]).all():
        raise Inapplicable("the noise comes from draws too rare to follow in high precision")
    return np.asarray(level * np.where(matters, scale, 0)[..., None])


def _relative_error(groups: np.ndarray) -> float:
    mean = groups.mean(0)
    return float(np.max(groups.std(0, ddof=1) / np.sqrt(GROUPS) / abs(mean), where=mean != 0, initial=0))


def _eigenvalue_error(jacobians: np.ndarray, free: np.ndarray) -> float:
    return _relative_error(np.sort(np.linalg.eigvals(jacobians[:, free][:, :, free]).real, 1))


def _split(few: FewDraws, nodes: np.ndarray, corrections: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    jacobians = np.array([few.jacobian(n) for n in nodes])
    with digits_for(FINAL_NODES[-1]):
        constant = constant_part(*jacobians[-2:])
        varying = (jacobians - constant).astype(float)
    lasting = constant_part(*corrections[-2:])
    varying += np.where(abs(corrections - lasting) > NEGLIGIBLE * abs(lasting), corrections - lasting, 0)
    constant = constant.astype(float) + lasting
    if not (np.isfinite(constant).all() and np.isfinite(varying).all()):
        raise Inapplicable("the step is not defined at far larger n")
    return constant, varying
