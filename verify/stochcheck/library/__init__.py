"""Problems, noise and algorithms to make claims about."""

from stochcheck.library import descent, finite_sums, methods, noise, objectives, schedules

__all__ = ["descent", "finite_sums", "methods", "noise", "objectives", "schedules"]
