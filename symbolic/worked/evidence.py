"""Withholds the verdict on a calculation that may be about other numbers than were read."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from flint import arb

from ..gaps import Gap, Unclear
from ..notation import cues
from ..reading.relations import Relation
from . import choices
from .amounts import Amount, missing
from .calculator import LOGARITHMS
from .choices import ENOUGH
from .comparison import Match
from .desk import Topic
from .editions import Edition
from .meanings import E, Guess
from .sheet import Line

_WHAT_IF = re.compile(
    r"\b(?:instead|were|had been|chang(?:e|es|ed|ing)|replac\w+|another|different|wrong\w*"
    r"|incorrect\w*|mistak\w+|naive\w*|tempt\w+|guess|not)\b|改为|换成|错误",
    re.IGNORECASE,
)


class Evidence:
    """How far the steps of each example bear out that it was read as its author meant it."""

    def __init__(self, lines: list[Line]) -> None:
        self.right: dict[Edition, list[Line]] = defaultdict(list)
        self.wrong: Counter[Edition] = Counter()
        self.support: Counter[Topic] = Counter()
        self.against: Counter[Topic] = Counter()
        self.order = {line: n for n, line in enumerate(lines)}
        self.restarted: set[Line] = set()
        settled: dict[tuple[Edition, Hashable], Line] = {}
        changed: Edition | None = None
        for line in (line for line in lines if line.found.match):
            left, right = line.found.notes
            if not (left.quantities or right.quantities):
                continue
            subject = line.edition, tuple(left.quantities)
            telling = left.is_arithmetic != right.is_arithmetic and (
                choices.is_telling(line)
                or any(not x.whole for x in right.decimals)
                or not right.decimals
            )
            if line.found.match is Match.AGREES and telling:
                self.right[line.edition].append(line)
                self.support.update((left.topics | right.topics).keys())
                settled[subject], changed = line, None
            elif line.found.match is Match.DIFFERS:
                self.wrong[line.edition] += 1
                self.against.update((left.topics | right.topics).keys())
                if (
                    subject in settled and left.quantities and right.is_arithmetic
                ) or _is_hypothetical(line):
                    changed = line.edition
                self.restarted |= {line} if changed is line.edition else set()

    def against_a_pass(self, line: Line) -> str | None:
        notes = line.found.notes
        guessed = any(own.guessed or (own.observes and line.edition.guessed) for own in notes)
        if guessed and len(self.right[line.edition]) < ENOUGH:
            return "it holds if the names mean what they seem to, which too little shows"
        if isinstance(line.place, Relation) and cues.operates(line.place.remark):
            return f'the words "{line.place.remark}" may be a part of the formula'
        return None

    def against_an_accusation(self, line: Line) -> Unclear | None:
        notes = line.found.notes
        for topic, option in line.rivals:
            logs = topic == LOGARITHMS or (isinstance(option, Guess) and option.base is not None)
            if logs or self.support[topic] < ENOUGH:
                reason = f"it fails as read, but holds if {_supposing(topic, option)}"
                return Unclear(reason, gap=Gap.OTHER_READING)
        if line.found.match is Match.NEAR:
            return missing(
                "its last digit is off, as it would be if digits were cut or rounded on the way"
            )
        if line.found.match is Match.SPOILT:
            return missing("it goes on with a wrong number from an earlier step")
        for doubt in (*notes[0].doubts, *notes[1].doubts, *_doubts_of_the_writing(line)):
            return Unclear(f"it fails as read, but {doubt}", gap=Gap.OTHER_READING)
        written = [each for own in notes for each in own.symbols]
        if not all(each.given and not each.amount.is_number for each in written):
            return missing("it fails on the numbers that were given before, which may have changed")
        for topic in (*notes[0].tentative, *notes[1].tentative):
            if self.support[topic] < max(1, self.against[topic]):
                reason = f"it fails on a guess at what {topic[0]} means, which too little bears out"
                return Unclear(reason, gap=Gap.WEAK_EVIDENCE)
        if (notes[0].quantities or notes[1].quantities) and not self._is_about_the_example(line):
            return missing(
                "it fails on the latest numbers, but too little shows that they are meant"
            )
        return None

    def _is_about_the_example(self, line: Line) -> bool:
        edition, notes = line.edition, line.found.notes
        right, wrong = self.right[edition], self.wrong[edition]
        observes = any(own.observes for own in notes)
        if line in self.restarted or edition.faulty or wrong > max(len(right), 1 + bool(right)):
            return False
        if any(own.guessed for own in notes) or (observes and edition.guessed):
            return len(right) >= ENOUGH and any(
                other.context.section is line.context.section for other in right
            )
        if line.mixed:
            return any(self.order[other] > self.order[line] for other in right)
        if edition.homes <= {line.context.section} or any(
            other.context.section is line.context.section for other in right
        ):
            return True
        return bool(right) and (
            not observes or any(self.order[o] > self.order[line] for o in right)
        )


def _is_hypothetical(line: Line) -> bool:
    lead = line.context.lead if isinstance(line.place, Relation) else ""
    return bool(_WHAT_IF.search(lead)) or (cues.supposes(lead) and "=" not in lead)


def _doubts_of_the_writing(line: Line) -> Iterator[str]:
    place, members = line.place, line.equation.members
    yield from (member.doubt for member in members if member.doubt)
    if not isinstance(place, Relation):
        return
    chain = place.passage.chain
    first, second = chain.formulas[place.number : place.number + 2]
    if first is not second and not (first.standalone and second.standalone):
        yield "its left side may be the words before it"
    if place.number in chain.resumed:
        yield "it may go on from the display before"
    if place.remark or any(chain.conditions.values()):
        yield "the words or the condition on its row may belong to it"
    if any(member.source.text.startswith("%", member.end) for member in members):
        yield "its % may be meant as per cent"
    left, right = line.found.values
    if isinstance(left, Amount) and isinstance(right, Amount) and left.fits(right):
        percent = any(number.percent for own in line.found.notes for number in own.decimals)
        if percent and left.overlaps(right.map(lambda x: x * arb(100, 1))):
            yield "its left side may be in per cent already"
        if (
            left.rows == left.columns > 1
            and left.overlaps(right.transposed())
            and not line.found.notes[0].is_arithmetic
        ):
            yield "it holds with rows and columns exchanged"


def _supposing(topic: Topic, option: Hashable) -> str:
    if topic == LOGARITHMS:
        return f"its logarithms are to the base {'e' if option == E else option}"
    if isinstance(option, Guess):
        return f"{topic[0]} is {option}"
    return f"the initial distribution is that of time {option}"
