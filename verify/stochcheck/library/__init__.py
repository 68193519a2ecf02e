"""Problems, noise and algorithms to make claims about."""

from stochcheck.library import descent, noise, objectives, schedules

__all__ = ["descent", "noise", "objectives", "schedules"]
