"""Which values get memory of their own, and which are computed inside the loops that use them."""

import math
from collections import defaultdict
from collections.abc import Hashable

from stochcheck.engine.graph import Assign, Block, Cell, Node, Program, Repeat, Statement, When, Write, walk

_GATHER = 4
_SHORT_DRAW = 4
_EFFORT: dict[Hashable, int] = dict.fromkeys(["normal", "uniform", "magnitude", "divide", "sqrt"], 4)
_EFFORT |= dict.fromkeys(["exp", "expm1", "expit", "log", "log1p", "sin", "cos", "tanh", "power"], 16)


class Plan:
    """`stored` nodes are computed where they stand. `scheduled` ones depend on n alone, and serve many blocks."""

    def __init__(self, program: Program) -> None:
        self._position = {statement: number for number, statement in enumerate(program.statements)}
        self._loops: dict[Statement, tuple[Repeat, ...]] = {}
        self._note_loops(program.step + program.observe, ())
        self._writes: dict[Cell | None, list[int]] = defaultdict(list)
        self._users: dict[Node, list[Statement]] = defaultdict(list)
        for statement in program.statements:
            for cell in statement.cells if isinstance(statement, Assign | Write) else ():
                self._writes[cell].append(self._position[statement])

        assigned = [cell for each in program.statements if isinstance(each, Assign) for cell in each.cells]
        self.local_cells = [cell for cell in dict.fromkeys(assigned) if cell not in program.fields.values()]

        self.stored: set[Node] = set()
        self._sites: dict[Statement, set[Statement]] = {}  # the statements in whose loops each value is computed
        for statement in reversed(program.statements):
            self._place(statement)

        self.scheduled: dict[Node, None] = {}
        for node in walk(program.step):
            if not isinstance(node, Node) or node not in self.stored or node.shape or node.op not in ("n", "map"):
                continue
            if all(arg in self.scheduled or arg.op == "constant" for arg in node.args):
                self.scheduled[node] = None
        self.tabulated = [
            node for node in self.scheduled if any(user not in self.scheduled for user in self._users[node])
        ]

    def effort(self, statement: Statement) -> int:
        """Roughly the additions that a statement is worth, for one run. Budgets count these, and never seconds."""
        if isinstance(statement, Assign):
            return sum(math.prod(cell.shape) for cell in statement.cells)
        if isinstance(statement, Write):
            return _GATHER * math.prod(statement.shape)
        if not isinstance(statement, Node) or statement not in self._sites or not statement.per_run:
            return 0
        if statement.op in ("read", "view"):
            return _GATHER * statement.size if statement.args[1:] else 0
        if statement.op == "reduce":  # it stays in registers
            return statement.args[0].size // 2 + 1
        return statement.size * _EFFORT.get(statement.detail, 1)

    def used_in(self, node: Node) -> set[Statement]:
        return {site for user in self._users[node] for site in self._sites[user]}

    def _note_loops(self, block: Block, loops: tuple[Repeat, ...]) -> None:
        for statement in block:
            self._loops[statement] = loops
            if isinstance(statement, When | Repeat):
                self._note_loops(statement.body, (*loops, statement) if isinstance(statement, Repeat) else loops)

    def _place(self, statement: Statement) -> None:
        sites: set[Statement] = {statement}
        if isinstance(statement, Node):
            used_in = self.used_in(statement)
            if not used_in and statement.op != "draw":  # an unused draw still advances its stream
                return
            if self._needs_memory(statement, used_in):
                self.stored.add(statement)
            else:
                sites = used_in
        self._sites[statement] = sites
        for arg in statement.args:
            self._users[arg].append(statement)

    def _needs_memory(self, node: Node, sites: set[Statement]) -> bool:
        if not node.shape or node.op not in ("map", "view", "read"):
            return True
        if node.op == "read":
            return any(self._overwritten(node, node.cell, site) for site in sites)
        if any(isinstance(user, Node) and user.op == "view" and user.args[0] is node for user in self._users[node]):
            return True
        if node.op == "view":
            if any(self._overwritten(node, node.args[0].cell, site) for site in sites):
                return True
            if len(node.args) == 1:
                return False
            if not node.args[0].per_run and node.args[1].per_run:  # rows of shared data are fetched faster whole
                return True
        return len(sites) > 1 or any(self._loops[site] != self._loops[node] for site in sites)

    def _overwritten(self, node: Node, cell: Cell | None, site: Statement) -> bool:
        """Whether `cell` may change between the point where `node` reads it and its use in `site`."""
        last = self._position[site]
        if later_loops := self._loops[site][len(self._loops[node]) :]:
            last = self._position[later_loops[0]] + sum(1 for _ in walk(later_loops[0].body))
        elif node.op == "read" and isinstance(site, Assign):
            last -= 1  # each element is read before the same element is set
        return any(self._position[node] < write <= last for write in self._writes[cell])


def in_order(block: Block) -> Block:
    """Short draws go as early as their stream allows, where they overlap the wait for the step before."""
    ordered: list[Statement] = []
    front = 0
    for statement in block:
        draws = isinstance(statement, Node) and statement.op == "draw"
        if isinstance(statement, Node) and draws and statement.size <= _SHORT_DRAW:
            ordered.insert(front, statement)
            front += 1
        else:
            ordered.append(statement)
            front = len(ordered) if draws or isinstance(statement, When | Repeat) else front
    return ordered
