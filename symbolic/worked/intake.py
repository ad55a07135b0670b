"""Takes an example's data from the formulas, the tables and the sentences that give it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace

from .. import terms as tm
from ..gaps import Unclear
from ..notation.sections import Section
from ..reading.relations import Relation
from ..syntax.layout import Chain
from ..syntax.nodes import descend, spelling
from . import decimals, givens, grids, matrices, networks, sequences, updates
from .amounts import single
from .calculator import without_remark
from .decimals import ball
from .desk import Desk, Ledger, Written
from .editions import Editions
from .example import Cell, Law
from .flow import Context
from .givens import Given
from .grids import Grid, Statement
from .labels import Listing, Role
from .matrices import Matrix

_KEPT = 20  # listings of each kind, and lists that may yet turn out to be observations


@dataclass(frozen=True)
class Update:
    place: Relation
    group: Hashable  # the same for the tables of one update
    miss: updates.Miss | None


class Intake:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.editions = ledger, Editions(ledger)
        self.updates: list[Update] = []
        self._updating: dict[str, list[Given]] = defaultdict(list)
        self._sighted: list[tuple[list[str], Section]] = []

    def listing(self, listing: Listing) -> None:
        example = self.ledger.example
        others = [each for each in example.listings if each != listing]
        firm, loose = ([x for x in others if x.ordered is kind][-_KEPT:] for kind in (True, False))
        self.ledger.example = replace(example, listings=(*firm, *loose, listing))

    def sighting(self, words: list[str], section: Section) -> None:
        self._sighted = [*self._sighted[-_KEPT:], (words, section)]

    def look_for_observations(self, desk: Desk) -> None:
        """A sentence may come before the tables that tell its words to be symbols."""
        for words, section in list(self._sighted):
            if found := sequences.sighted(desk.example, words, desk.notation.lettering.origin):
                self.editions.observe(found, section)
                self._sighted.remove((words, section))

    def chain(self, desk: Desk, chain: Chain, steps: list[Relation], context: Context) -> int:
        """Tells how many of its steps only give data."""
        members, signs = [without_remark(member) for member in chain.members], chain.relations
        declares = len(members) > 1 and signs[0] in ("=", ":=", "\\in")
        if declares and (found := sequences.listing(desk, members, signs[0], context.lead)):
            self.listing(found)
        self.ledger.from_zero |= any(
            spelling(node.sub) == "0" and node.text.isupper() and desk.role(node) is Role.STATE
            for nodes in members
            for node in descend(nodes)
        )
        for n, step in enumerate(steps, 1):
            if step.number != n - 1 or step.sign not in ("=", ":="):
                break
            for left in members[:n]:
                if sequence := sequences.sequence(desk, left, members[n], context.lead):
                    self._sighted = [] if sequence.whole else self._sighted
                    self.editions.observe(sequence, context.section)
                    return n if sequence.role is Role.SYMBOL and sequence.whole else 0
            if numbers := matrices.matrix(members[n]):
                return n if self._numbers(desk, step, numbers, context) else 0
            if not all(map(givens.is_a_name, decimals.cells(members[n]))):
                break
        return 0

    def _numbers(self, desk: Desk, step: Relation, numbers: Matrix, context: Context) -> bool:
        if not desk.is_chain:
            return self._of_a_network(desk, step, numbers)
        members = step.passage.chain.members[: step.number + 1]
        found = [givens.given(desk.fresh(), each.nodes, numbers, context.lead) for each in members]
        if not found[0] and len(matrices.flattened(numbers)) == 1:
            return False  # something else is said to equal an entry
        for given in filter(None, found):
            if not (given.whole and self._is_an_update(desk, step, given, context.section)):
                self.editions.give(given, dict.fromkeys(given.entries, step), context.section)
        return any(found)

    def _is_an_update(self, desk: Desk, step: Relation, given: Given, section: Section) -> bool:
        """The tables of an update come into force together, once all three are there."""
        if given.version in ("", "(0)"):
            return False
        try:
            miss = updates.miss(desk, given)
        except Unclear:
            return False
        waiting = self._updating[given.version]
        if miss and not waiting:
            return False
        self.updates.append(Update(step, (self.editions.current, given.version), miss))
        waiting.append(given)
        if len(waiting) == len(Law):
            for each in self._updating.pop(given.version):
                self.editions.give(each, dict.fromkeys(each.entries, step), section)
        return True

    def _of_a_network(self, desk: Desk, step: Relation, numbers: Matrix) -> bool:
        value, interpretation = step.left.value, desk.solution.interpretation
        if not value or not all(0 <= x.value <= 1 for x in matrices.flattened(numbers)):
            return False
        found = {}
        for r, row in enumerate(numbers):
            for c, number in enumerate(row):
                at = (r, c) if len(value.axes) > 1 else (r + c,)
                if len(value.axes) > len(at):
                    return False
                term = value.at(*map(tm.Lit, (axis.sort for axis in value.axes), at))
                try:
                    resolved = interpretation.glossary.resolved(term)
                except Unclear:
                    return False
                cell = networks.cell(resolved, interpretation.setting.model)
                if not cell or cell in found:
                    return False
                found[cell] = number.value
        self.editions.give_to_the_network(found, step.passage.section)
        return True

    def grid(self, desk: Desk, grid: Grid, context: Context) -> list[Statement]:
        """Gives back the cells that are no data, and so may be claims."""
        if function := grid.function():
            self.ledger.ranges |= function.ranges
            for values, x in function.values.items():
                written = Written(single(ball(x.value)), given=True, tabulated=True)
                self.ledger.written[function.name, values] = written
        self.look_for_observations(desk)
        statements, claims = list(grid.statements(desk)), []
        whole, places = Given({}), dict[Cell, Hashable]()
        for statement in statements:
            own, number = statement.desk(desk), statement.cell.number
            given = number and givens.given(own, statement.formula.nodes, [[number]], context.lead)
            if given and not own.spare:
                start = whole.start if given.start is None else given.start
                whole = replace(given, entries=whole.entries | given.entries, start=start)
                self.ledger.roles |= given.roles
                places |= dict.fromkeys(given.entries, statement.cell)
            else:
                claims.append(statement)
        modelled = desk.solution.interpretation.setting.model.stated or context.section.mentioned
        if not statements and desk.is_chain and modelled:
            named = grid.entries(desk, context.lead)
            whole = Given({cell: x for cell, (x, _) in named.items()}, whole=True)
            places = {cell: box for cell, (_, box) in named.items()}
        elif all(len(statement.spare) == 2 for statement in statements):
            # The headings do not say which is given, so it is the way round that sums to 1.
            turned = {(law, b, a): x for (law, a, b), x in whole.entries.items()}
            if grids.stochastic(turned) > max(grids.stochastic(whole.entries), 1 / 2):
                whole = replace(whole, entries=turned)
                places = {(law, b, a): box for (law, a, b), box in places.items()}
        if whole.entries:
            self.editions.give(whole, places, context.section)
        return claims
