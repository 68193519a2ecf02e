"""Proofs. Nothing here samples: a proof is a chain of rewritings that z3 closes.

`definedness` spells out what must exist, after which every operation is total: 0⁻¹, √−1 and log 0 are 0.
`simplify` brings terms to `polynomials` in atoms. To z3 (`smt`) an atom is only a variable, so the modules of facts
say true things about them. `context` joins these, and `tactics` adds induction and a few other ways to split a goal.
"""
