"""The local linear model: near the point c where runs settle, one step is close to

    x − c ← (I + Aₙ)(x − c) + bₙ + noise of covariance Σₙ.

`centre` finds c. `coefficients` measures Aₙ, bₙ and Σₙ at any n. `moments` carries a mean and a covariance across any
number of steps, and `metric` turns them into the watched value. `forecast` joins these, and `trials` checks the result.
"""


class Inapplicable(Exception):
    """The model steps aside. The message says why."""


class StillChanging(Inapplicable):
    """It steps aside because the step goes on changing with n, so a simulated slope is not the last one either."""
