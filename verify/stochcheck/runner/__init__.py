"""Finds claims, spends the budget on them, and records what came out."""
