"""The harness measured against itself, on problems whose truth is known."""
