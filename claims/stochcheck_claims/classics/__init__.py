"""Statements from the wider literature, as we state them.

Theorem numbers are left out: none was checked at its source.
"""

KNOWN_FALSE = "These are known traps, in our own words. A cited source is one that shows the statement false."
