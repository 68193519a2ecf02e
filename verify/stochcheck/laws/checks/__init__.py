"""Reasons to doubt a verdict. Each check is a pure function of samples and their outlook.

sample      the runs themselves: divergence, heavy tails, a live transient
rare        draws too rare to have been sampled
rounding    the floating-point floor
future      changes still to come, in the step or in where the runs are
forgetting  how fast displaced runs rejoin their twins, where there is no local model
"""
