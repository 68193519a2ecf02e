"""Writes coverage.md: every numbered statement of the SGD paper, with its claims or the reason that it has none."""

import itertools
import json
import subprocess
import sys
from pathlib import Path


def numbered(appendix: str, first: int, last: int) -> list[str]:
    return [f"({appendix}{number})" for number in range(first, last + 1)]


NAMED = [
    *(f"Assumption {k}" for k in range(1, 6)),
    *("Definition 1", "Proposition 1", "Corollary 1", "Theorem 1", "Theorem 2", "Corollary 2", "Theorem 3"),
    *("Theorem 4", "Figure 2(a)", "Figure 2(b)", "Proposition A.1"),
    *(f"Lemma {appendix}.{k}" for appendix in "BC" for k in range(1, 5)),
    *("Proposition C.1", "Remark 1", "Remark 2", "Lemma D.1", "Lemma D.2", "Proposition D.1", "Lemma D.3"),
    "Proposition D.2",
]
EQUATIONS = [
    each
    for part in (("", 1, 11), ("A.", 1, 3), ("B.", 1, 25), ("C.", 1, 38), ("D.", 1, 42))
    for each in numbered(*part)
]

ON_EACH_INSTANCE = "An assumption: [checked on each instance](library.md#the-assumptions-of-the-sgd-paper)"
GEOMETRY = "None can: it is about bundles and retractions on an arbitrary manifold"
REASONS = [
    ([*NAMED[:5], "(1)", "(2)", "(3)", "(9)"], ON_EACH_INSTANCE),
    (["(4)", "(5)", "(C.2)", "(C.11)", "(C.19)", "(C.20)", "(C.21)", "(D.6)"], "A definition"),
    (["Remark 1", "Remark 2"], "None can: a remark on notation or on the presentation"),
    (["(6)"], "States Definition 1"),
    (["(7)"], "Part of the argument for Theorem 1"),
    (["(8)"], "Describes a strict saddle, which is checked on each instance of Theorem 3"),
    (["(10)", "(11)"], "States Theorem 4"),
    (["(A.3)", "(B.6)", "(B.16)"], "None can: it lies inside a proof by contradiction, on an event that never occurs"),
    (["Lemma C.4", *numbered("C.", 7, 10), "(C.12)"], GEOMETRY),
    (["(C.1)"], "The hypothesis of Lemmas C.1 and C.2"),
    (numbered("D.", 1, 1), "The hypothesis of Lemma D.1"),
    (numbered("D.", 2, 2), "States Lemma D.1"),
]
# The other equations are not checked singly. Each leads to a statement that is.
LEADS_TO = [
    (["(A.2)"], "Proposition A.1"),
    (["(B.8)"], "Lemma B.1"),
    (["(B.21)"], "Lemma B.4"),
    (numbered("B.", 23, 25), "Theorem 1"),
    (["(C.3)", "(C.4)"], "Lemma C.3"),
    (numbered("C.", 14, 38), "Theorem 3"),
    (["(D.4)", "(D.5)"], "Lemma D.2"),
    (numbered("D.", 9, 29), "Lemma D.3"),
    (numbered("D.", 30, 35), "Proposition D.2"),
    (numbered("D.", 36, 39), "Theorem 4"),
]
REASONS += [(steps, f"Not checked singly: part of the argument for {goal}") for steps, goal in LEADS_TO]

HEAD = """# Coverage of the SGD paper

Every numbered statement of arXiv:2006.11144, with the claims that check it or the reason that there are none.
`python docs/write_coverage.py` writes this page from each claim's `covers`.
"""


def page() -> str:
    listing = subprocess.check_output([Path(sys.executable).with_name("stochcheck"), "list", "sgd/*", "--json"])
    claims = json.loads(listing)["claims"]

    def entry(statement: str) -> str:
        if ids := sorted(claim["id"] for claim in claims if statement in claim["covers"]):
            return ", ".join(f"`{id}`" for id in ids)
        return {each: reason for statements, reason in reversed(REASONS) for each in statements}[statement]

    def table(title: str, statements: list[str]) -> str:
        runs = ((text, list(group)) for text, group in itertools.groupby(statements, entry))
        rows = [f"| {' to '.join(dict.fromkeys([group[0], group[-1]]))} | {text} |" for text, group in runs]
        return "\n".join([f"## {title}", "", "| Statement | Covered by |", "|---|---|", *rows, ""])

    return "\n".join([HEAD, table("Named statements", NAMED), table("Equations", EQUATIONS)])


if __name__ == "__main__":
    Path(__file__).with_name("coverage.md").write_text(page(), "utf-8")
