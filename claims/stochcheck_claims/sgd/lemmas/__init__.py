"""The steps of the proofs."""
