"""Whole proofs: classical inequalities that the user names, induction, and cases."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import sympy

from stochcheck.algebra.language.problem import Problem, has_signs
from stochcheck.algebra.language.terms import FALSE, RELATIONS, Term, conjuncts, every, placeholder, symbol, term
from stochcheck.algebra.language.writing import written
from stochcheck.algebra.prover.atoms import Atoms
from stochcheck.algebra.prover.context import Context, Session
from stochcheck.algebra.prover.definedness import holds, requirements


class Theorem(NamedTuple):
    """A classical inequality, with its side conditions; or an earlier step, which holds under the hypotheses."""

    name: str
    conditions: tuple[Term, ...]
    conclusion: Term

    def moved(self, old: Term, new: Term) -> "Theorem":
        """It was stated for what was declared of the old symbol."""
        conditions = has_signs(new, old.data), *(each.replaced({old: new}) for each in self.conditions)
        return Theorem(self.name, conditions, self.conclusion.replaced({old: new}))


@dataclass
class Attempt:
    """`rests_on` lists the methods if it is proved. Otherwise `obstacle` says why not."""

    proved: bool
    rests_on: list[str] = field(default_factory=list)
    obstacle: str = ""


def context_of(problem: Problem, session: Session | None = None) -> Context:
    """Short hypotheses come first, since they give the signs that simplify the others."""
    given = sorted((holds(each, assumed=True) for each in problem.given), key=lambda each: len(each.key))
    return Context(session or Session(problem.dependents)).assuming(*given, surely=True)


def contradictory(problem: Problem) -> bool:
    return context_of(problem).proves(FALSE)


def prove(problem: Problem, using: Sequence[Theorem] = (), induction: Term | None = None) -> Attempt:
    session = Session(problem.dependents)
    if induction is not None:
        obstacle = _by_induction(problem, using, induction, session)
    elif obstacle := _directly(context_of(problem, session), problem.goal, using):
        for index in _ends_of_ranges(problem):
            session.methods.clear()
            if not _by_induction(problem, using, index, session):
                return Attempt(True, [*session.methods, "z3"])
    return Attempt(not obstacle, [*session.methods, "z3"], obstacle)


def _directly(context: Context, goal: Term, using: Sequence[Theorem] = ()) -> str:
    """The obstacle, if there is one."""
    unmet = []
    for theorem in using:
        if failed := next((each for each in theorem.conditions if not context.proves(holds(each))), None):
            unmet.append(f"{theorem.name} needs {written(failed)}, which was not shown")
        else:
            context = context.assuming(theorem.conclusion, surely=context.sure == context.hypotheses)
            context.note(theorem.name)
    if context.proves(holds(goal)) or _by_cases(context, goal) or _by_trigonometry(context, goal):
        return ""
    return _undefined(context, goal) or "; ".join(unmet) or "it does not follow by the rules that the prover has"


def _undefined(context: Context, goal: Term) -> str:
    if goal.op == "for_all":
        index = symbol("k", integer=True) if not any(each.name == "k" for each in goal.unknowns) else placeholder(goal)
        return _undefined(context.assuming(index >= goal.args[0]), goal.at(index))
    if goal.op in ("and", "or", "not"):
        others = [[~other for other in goal.args if other != each and goal.op == "or"] for each in goal.args]
        found = (_undefined(context.assuming(*rest), each) for each, rest in zip(goal.args, others, strict=True))
        return next(filter(None, found), "")
    for part, needed in requirements(goal):
        if not context.proves(needed):
            plain = (
                all(each.op not in ("for_all", "eventually", "summable", "expectation") for each in needed.parts())
                and needed != FALSE
            )
            remedy = f": add {written(needed)} to the hypotheses" if plain else ""
            wanted = "smooth" if part.op in ("derivative", "integral") else "defined"
            return f"{written(part)} is not known to be {wanted}{remedy}"
        context = context.assuming(needed)
    return ""


def _by_cases(context: Context, goal: Term) -> bool:
    """On the sign of a base whose exponent is a symbol, since the laws of powers differ."""
    powers = (part.args for part in goal.parts() if part.op == "**" and part.args[1].op != "number")
    bases = [base for base, _ in powers if base.is_closed and not context.shows(base > 0)]
    cases = [bases[0] > 0, bases[0].equals(0), bases[0] < 0] if bases else []
    return bool(cases) and all(context.shows(~case) or context.assuming(case).proves(holds(goal)) for case in cases)


def _by_trigonometry(context: Context, goal: Term) -> bool:
    """An identity between polynomials in sines and cosines shows in their complex exponentials."""
    ops = {part.op for part in goal.parts()}
    if goal.op not in RELATIONS - {"<"} or not ops & {"sin", "cos"} or goal.args[0].is_vector:
        return False
    plain = ops <= {goal.op, "sin", "cos", "+", "*", "**", "number", "symbol", "pi"}
    if not plain or not context.proves(every(*(needed for _, needed in requirements(goal)))):
        return False
    context.note("sympy's trigonometry")
    whole_powers = all(part.args[1].is_integer and part.args[1].op == "number" for part in Atoms([goal])("**"))
    return whole_powers and sympy.cancel(written(goal.args[0] - goal.args[1]).rewrite(sympy.exp).expand()) == 0


def _ends_of_ranges(problem: Problem) -> list[Term]:
    """The one integer that an induction could be on, if there is a sum or a recursion to use."""
    goal = problem.goal
    recursive = any(each.op == "for_all" for each in problem.given) and any(each.sequence for each in goal.unknowns)
    if not (recursive or any(part.op in ("sum", "product") for part in goal.parts())):
        return []
    if goal.op == "for_all":
        return [placeholder(goal)]
    counters = [each for each in sorted(goal.unknowns) if each.integer and not each.sequence and -1 not in each.signs]
    return [Term("symbol", (), each) for each in counters[:2]]


def _by_induction(problem: Problem, using: Sequence[Theorem], index: Term, session: Session) -> str:
    """Of "the hypotheses at n give the goal at n". The theorems are taken at n, for the step beyond it."""
    goal, given, first, name = problem.goal, problem.given, term(index.data.signs[0]), index.data.name
    if goal.op == "for_all" and not goal.has(index):  # its own index is another symbol than one in the hypotheses
        first, bound = goal.args[0], symbol("the index", integer=True)
        using = [each.moved(index, bound) for each in using]
        goal, index = goal.at(bound), bound
    elif any(
        part.op == "expectation" and any(each.has(index) for each in part.args[1:]) for part in problem.expectations
    ):
        return "an induction cannot move the index of a noise"

    if any(index.data in each for each in session.dependents.values()):
        return f"an induction cannot be on {name}, which may depend on the noise"

    def at(value: Term) -> Problem:
        return Problem(goal.replaced({index: value}), tuple(each.replaced({index: value}) for each in given))

    session.methods[f"induction on {name.strip('_0') or 'the index'}"] = None
    if obstacle := _directly(context_of(at(first), session), at(first).goal):
        return f"the induction's first case, at {written(first)}, was not decided: {obstacle}"
    moving = [holds(part) for each in given for part in conjuncts(each) if part.has(index)]
    before = context_of(at(index + 1), session).assuming(index >= first)
    earlier = holds(goal, assumed=True)
    if before.proves(every(*moving)):
        before = before.assuming(earlier)
    elif not problem.noises:  # else the hypotheses at n would be needed at every outcome, and not at this one alone
        before = before.assuming(every(*moving).implies(earlier))
    obstacle = _directly(before, at(index + 1).goal, using)
    return obstacle and f"the induction's step was not decided: {obstacle}"
