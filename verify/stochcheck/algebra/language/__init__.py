"""The small language that every lemma is translated into. `docs/algebra.md` defines its meaning.

`vectors` and `sequences` add notation to sympy. `reading` turns sympy into `terms`, and `writing` turns them back.
`problem` joins a goal to its hypotheses.
"""
