"""Whether a law may believe the local model, and how a verdict that rests on it says so."""

from dataclasses import replace

import numpy as np

from stochcheck.engine.outlook import FarNoise, Forecast
from stochcheck.engine.sampling import Samples
from stochcheck.laws.checks import rare, rounding
from stochcheck.stats import intervals
from stochcheck.verdict import Evidence, Figure, Health, Series

_MISMATCH = 1e-6  # the chance, at each reading, of setting a true model aside
_TOLERANCE = 0.2  # of a curve's size, for terms of second order at the horizon and for a median of 256 points
_STRAY = 100  # times the typical size: a run that stays so far out for four octaves is somewhere else
_MODEL_DRAWS = 2**14  # a kick rarer than one in this many is unknown to the model
_FORGOTTEN = 0.01  # the share of a forecast's spread that the start may keep, for the limit to be Gaussian
_ANY_SHAPE = 10.0  # times a Gaussian's fourth moment, say, which another law of the same variance may have
_FIRST_SHOWN = 4  # the step at which a figure begins, since log n is itself on a log scale


def believed(samples: Samples, of_mean: bool) -> Forecast | None:
    """The forecast, unless it fails to predict the samples' "value", or rare draws that it cannot know carry that."""
    forecast = samples.outlook.forecast
    if forecast is None or (of_mean and unknown_share(samples) > rare.MOST_UNSAMPLED):
        return None
    if forecast.in_range and not _predicts(forecast, samples, of_mean):
        return None
    gaussian = is_gaussian(forecast, samples.outlook.far_noise)
    return forecast if gaussian else replace(forecast, error=forecast.error + _ANY_SHAPE * forecast.beyond_two_moments)


def is_gaussian(forecast: Forecast, noise: FarNoise | None) -> bool:
    """Only noise that is renewed for ever, in ever smaller steps, adds up to a Gaussian."""
    whole, start, recent = (part.size[0, -1, 0] for part in (forecast.whole, forecast.from_start, forecast.recent))
    lasting = forecast.vanishes or forecast.relaxing or (noise and noise.lasting)
    return not lasting and start < _FORGOTTEN * whole < recent


def _predicts(forecast: Forecast, samples: Samples, of_mean: bool) -> bool:
    readings = np.flatnonzero(np.isin(forecast.n, samples.n))
    rows = np.searchsorted(samples.n, forecast.n[readings])
    sizes = abs(samples["value"][rows].reshape(len(rows), samples.runs, -1))
    medians, means = forecast.whole.median[:, readings], forecast.whole.size[:, readings]
    slack = _TOLERANCE * means.max(0) + rounding.round_off(samples.outlook, samples.n[rows])[:, None]
    low, high = intervals.median(sizes, _MISMATCH)
    if np.any(low > medians.max(0) + slack) or np.any(high < medians.min(0) - slack):
        return False
    if np.all(sizes > _STRAY * (means.max(0) + slack)[:, None], 0).any():
        return False
    # Too small a sample mean may only have missed the tail. Too large a one shows something that the model lacks.
    return not of_mean or bool(np.all(intervals.mean(sizes, _MISMATCH)[1] <= means.max(0) + slack))


def unknown_share(samples: Samples) -> float:
    """Of the mean, that draws too rare for the model could carry."""
    return rare.share_unsampled(samples, _MODEL_DRAWS)


def extrapolated(evidence: Evidence, samples: Samples, forecast: Forecast) -> Evidence:
    """The evidence, marked as resting on the model."""
    earned = "it predicts the simulated curve" if forecast.in_range else "the mean step leads the runs into its range"
    evidence = evidence.checked(Health(name="local model", passed=True, detail=earned))
    return evidence.but(extrapolated=forecast.reach, window=(int(forecast.n[0]) // 2, samples.steps))


def simulated_only(evidence: Evidence, samples: Samples) -> Evidence:
    why = samples.outlook.no_forecast or "it could not be borne out for this statement"
    return evidence.checked(Health(name="local model", passed=True, detail=f"not used, since {why}"))


def with_figure(
    evidence: Evidence, what: str, n: np.ndarray, simulated: np.ndarray, forecast: Forecast, predicted: np.ndarray
) -> Evidence:
    """Simulation and forecast on one axis. `predicted` has a row for each variant of the model."""
    if forecast.vanishes:
        return evidence
    shown, logs = n >= _FIRST_SHOWN, np.log10(abs(predicted))
    series = [
        Series.of("simulated", np.log10(n[shown]), np.log10(abs(simulated[shown]))),
        Series.of("extrapolated", np.log10(forecast.n), logs[0], logs.min(0), logs.max(0)),
    ]
    title = f"The {what}, far beyond the horizon"
    figure = Figure(title=title, x_label="log₁₀ n", y_label=f"log₁₀ of the {what}", series=series, log_y=False)
    return evidence.but(figures=[*evidence.figures, figure])
