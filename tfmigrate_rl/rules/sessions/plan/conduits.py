"""Feeding a tensor replaced its value, but gradients still flowed through it to what is behind."""

from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.records import Work
from tfmigrate_rl.rules.sessions.flow.values import EFFECTS, Named, Tensor, ancestry, has
from tfmigrate_rl.rules.sessions.plan.slices import Slice, lacks_feeds


@dataclass(frozen=True)
class Conduit:
    """A fed tensor, and a statement whose gradients may pass through it."""

    fed: Named
    work: Work

    def declined(self) -> Declined:
        message = f"these gradients flow through `{self.fed.text}`, which a run feeds"
        return Declined(self.work.frame.module, self.work.statement, refusals.TANGLED, message)


def conduits(parts: list[Slice], fed: frozenset[Tensor]) -> Iterator[Conduit]:
    cuts = sorted((each for each in fed if isinstance(each, Named)), key=lambda x: x.serial)
    works = dict.fromkeys(work for part in parts for work in part.all_works()) if cuts else {}
    for work in works:
        for ys, xs in work.derivatives:
            for cut in filter(_differentiated(ys).__contains__, cuts):
                behind, needed = _differentiated([cut]) - {cut}, ancestry(cut.parents)
                is_wanted = not behind.isdisjoint(xs)
                # Without the feeds behind it, a gradient that went on would have been an error.
                if not (is_wanted or has(behind, "reads")) or lacks_feeds(cut, fed):
                    continue
                conduit = Conduit(cut, work)
                is_shared = has((each for each in needed if each.work in works), "random")
                if is_wanted or is_shared or has(needed, *EFFECTS) or not needed.isdisjoint(cuts):
                    raise conduit.declined()
                yield conduit


def _differentiated(roots: list[Tensor]) -> set[Tensor]:
    return ancestry(roots, (each for each in ancestry(roots) if has([each], "stops")))
