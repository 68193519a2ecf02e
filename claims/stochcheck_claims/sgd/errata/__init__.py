"""Statements that are false as printed. None of them overturns Theorems 1 to 4."""
