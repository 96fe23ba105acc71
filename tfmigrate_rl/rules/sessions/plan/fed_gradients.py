"""Feeding a tensor replaced its value, but gradients still flowed through it to what is behind."""

from collections.abc import Iterator
from dataclasses import dataclass

from tfmigrate_rl.rules.declined import Declined
from tfmigrate_rl.rules.sessions.flow.records import Execution
from tfmigrate_rl.rules.sessions.flow.traits import Trait
from tfmigrate_rl.rules.sessions.flow.values import EFFECTS, StoredTensor, Tensor, ancestry, has
from tfmigrate_rl.rules.sessions.plan.slices import Slice, lacks_feeds
from tfmigrate_rl.rules.sessions.plan.tensors import tangled_at


@dataclass(frozen=True)
class FedGradient:
    """A fed tensor, and a statement whose gradients may pass through it."""

    fed: StoredTensor
    execution: Execution

    def declined(self) -> Declined:
        message = f"these gradients flow through `{self.fed.text}`, which a run feeds"
        return tangled_at(self.execution, message)


def fed_gradients(parts: list[Slice], fed: frozenset[Tensor]) -> Iterator[FedGradient]:
    inner = sorted((each for each in fed if isinstance(each, StoredTensor)), key=lambda x: x.serial)
    executions = dict.fromkeys(x for part in parts for x in part.all_executions()) if inner else {}
    for execution in executions:
        for ys, xs in execution.graph.derivatives:
            for tensor in filter(_differentiated(ys).__contains__, inner):
                behind, needed = _differentiated([tensor]) - {tensor}, ancestry(tensor.parents)
                is_wanted = not behind.isdisjoint(xs)
                # Without the feeds behind it, a gradient that went on would have been an error.
                if not (is_wanted or has(behind, Trait.READS)) or lacks_feeds(tensor, fed):
                    continue
                fed_gradient = FedGradient(tensor, execution)
                is_shared = has((x for x in needed if x.execution in executions), Trait.RANDOM)
                if is_wanted or is_shared or has(needed, *EFFECTS) or not needed.isdisjoint(inner):
                    raise fed_gradient.declined()
                yield fed_gradient


def _differentiated(roots: list[Tensor]) -> set[Tensor]:
    return ancestry(roots, (each for each in ancestry(roots) if has([each], Trait.STOPS_GRADIENTS)))
