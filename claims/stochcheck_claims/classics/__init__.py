"""Statements from the wider literature, as we state them.

Theorem numbers are left out: none was checked at its source.
"""
