"""What some formulas mention, outside all binders."""

from collections.abc import Iterable, Iterator

from stochcheck.algebra.language.terms import BINDERS, Term


class Atoms:
    """Each part once, in the order met. `stated` has only the formulas of the problem, and none of the facts."""

    def __init__(self, stated: Iterable[Term]) -> None:
        self.stated = list(stated)
        self._parts: dict[Term, None] = {}
        self._by_op: dict[str, list[Term]] = {}
        self.add(self.stated)

    def add(self, formulas: Iterable[Term]) -> None:
        for whole in formulas:
            if whole not in self._parts:
                self._parts[whole] = None
                self._by_op.setdefault(whole.op, []).append(whole)
                if whole.op in ("sum", "product", "series"):
                    self.add(whole.args[:-1])
                elif whole.op not in (*BINDERS, "expectation"):  # nothing inside those has been simplified
                    self.add(whole.args)

    def __call__(self, *ops: str) -> list[Term]:
        return [each for op in ops for each in self._by_op.get(op, [])]

    def __iter__(self) -> Iterator[Term]:
        return iter(list(self._parts))

    def __contains__(self, part: Term) -> bool:
        return part in self._parts
