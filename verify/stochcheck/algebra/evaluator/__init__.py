"""The value of a term in one model, by plain arithmetic. It shares no logic with the prover, and so can check it."""
