"""The rule for when a loop has shown all that it will. The rule never looks at a clock."""

from __future__ import annotations

import itertools
from collections.abc import Hashable
from typing import NamedTuple, NoReturn

from .doubts import Doubt
from .ending import end_script
from .lines import Line
from .request import GIVEN
from .sink import Sink
from .unreached import Reach

# A script with no more steps than this runs to its end.
USUAL_STEPS = 10
# A loop that keeps bringing something new is ended all the same, with a doubt.
MOST_STEPS = 1000
# A script without a model has a step for so many operations.
OPERATIONS_IN_A_STEP = 1000

loop_numbers = itertools.count(1)


class Level(NamedTuple):
    """The bytes on the devices between two steps."""

    requested: int
    allocated: int  # With the allocator's rounding.
    ever_requested: int


class Loop:
    """Counts the steps of one loop, and remembers the last that brought something new.

    A loop is over once it has run more than `least` steps, and the later half of them brought
    nothing new. So a loop whose batches keep getting longer runs on for longer.
    """

    def __init__(self, unit: str = "step", usual: int = 0) -> None:
        """With no arguments, it is the loop of training."""
        self.number, self.unit, self.is_training = next(loop_numbers), unit, not usual
        self.least = max(GIVEN.get("steps") or 0, usual) or USUAL_STEPS
        self.steps = self.last_new = 0
        self.levels: list[Level] = []
        self.highest: list[int] = []
        self.actors: set[Hashable] = set()

    def is_new_step(self, actor: Hashable) -> bool:
        """A step may have several actors, such as a GAN's two optimisers. Each acts once in it."""
        is_new = actor in self.actors or not self.actors
        if is_new:
            self.actors.clear()
        self.actors.add(actor)
        return is_new

    def add_step(self, level: Level, variety: int) -> None:
        """`variety` rises whenever the script does a thing that it has not done before."""
        volume = level.ever_requested - self.levels[-1].ever_requested if self.levels else 0
        self.levels.append(level)
        self.steps += 1
        # Steady growth is a leak in training, and is measured. Elsewhere it is a cache that fills.
        figures = [variety, volume, 0 if self.is_training else level.requested]
        highest = list(map(max, self.highest or figures, figures))
        if highest != self.highest:
            self.last_new = self.steps
        self.highest = highest

    @property
    def is_settled(self) -> bool:
        return self.steps >= 2 * self.last_new

    @property
    def is_over(self) -> bool:
        return self.steps > self.least and (self.is_settled or self.steps > MOST_STEPS)

    def end(self, sink: Sink, reach: Reach, line: Line) -> NoReturn:
        """Ends the script, with why the steps that were not run may need more than these did."""
        totals = [each.ever_requested for each in self.levels[self.steps // 2 :]]
        later = [after - before for before, after in itertools.pairwise(totals)]
        if not self.is_settled:
            message = f"its steps still brought something new after {MOST_STEPS}"
            sink.doubt(Doubt.ENDING, message, line)
        elif not self.is_training:
            message = "it was ended in a loop that does not train, and may train after it"
            sink.doubt(Doubt.ENDING, message, line)
        elif len(set(later)) > 2 and max(later) > 1.01 * min(later):
            message = "its steps differ in size, so a later one may be larger than these"
            sink.doubt(Doubt.SHAPES, message, line)
        reach.add_doubts(sink)
        why = f"nothing was new after {self.last_new}" if self.is_settled else "that is the limit"
        why = f"after {self.unit} {self.steps}, as {why}; `build.steps` runs more"
        end_script(why, line, loop=self.number)
