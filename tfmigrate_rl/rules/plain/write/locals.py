"""Name the variables of one new function, as the statements in it had them where they can."""

import ast
from collections.abc import Iterator, Mapping

from tfmigrate_rl.rules.plain.graph import Tensor
from tfmigrate_rl.rules.plain.reading import is_inner, tensor_reads
from tfmigrate_rl.rules.plain.stages import Block, with_branches
from tfmigrate_rl.rules.plain.trace import Owner, Symbol, Visit
from tfmigrate_rl.rules.plain.values import Instance
from tfmigrate_rl.rules.plain.write.expressions import Expressions
from tfmigrate_rl.rules.plain.write.names import BUILTINS, identifier, stem
from tfmigrate_rl.rules.plain.write.routes import is_object, module_of


class Locals:
    def __init__(
        self,
        writer: Expressions,
        owner: Owner,
        parameters: list[Symbol],
        parts: list[Visit | Block],
        results: list[Symbol],
        fixed: Mapping[Symbol, str] | None = None,
    ) -> None:
        self._writer, self._owner, self.parameters = writer, owner, parameters
        self.steps = [x for part in parts if isinstance(part, Visit) for x in with_branches(part)]
        reads = [_reads(part) for part in parts]
        self.wanted = {*results, *(x for each in reads for x in each)}
        self.wanted |= {x for step in self.steps for x in step.reads}
        self._last_use = {x: at for at, each in enumerate(reads) for x in each}
        self._last_use |= dict.fromkeys(results, len(parts))
        for at, part in enumerate(parts):
            if isinstance(part, Visit) and any(hasattr(x, "target") and hasattr(x, "sources") for y in with_branches(part) for x in y.actions.values()):
                self._last_use |= dict.fromkeys(reads[at], len(parts))  # a tape may reorder these
        self._reserved = {"self", "tape", "unused", *self._other_names(parts)}
        self._holders: dict[str, Symbol] = {}
        self.symbols: dict[Symbol, str] = {}
        for symbol in parameters:
            self._give(symbol, -1, [fixed[symbol]] if fixed and symbol in fixed else None)
        for at, part in enumerate(parts):
            for symbol in part.outputs if isinstance(part, Block) else _written(part):
                if symbol not in self.symbols:
                    self._give(symbol, at, None, part if isinstance(part, Visit) else None)
        for symbol in self.wanted:
            if symbol.placeholder and symbol not in self.symbols:
                # Without a default, only a branch that is not taken has it.
                default, tf = symbol.placeholder.default, writer.step.tf(module_of(owner))
                self.symbols[symbol] = f"{tf}.constant({default})" if default else "None"
        self.taken = {*self.symbols.values(), *self._reserved}

    def _other_names(self, parts: list[Visit | Block]) -> Iterator[str]:
        """The names that the statements use for anything but a tensor, and that stay as they are."""
        yield from self._writer.step.imported_names(module_of(self._owner))
        if not is_object(self._owner):
            yield from self._writer.names.in_use(self._writer.space(self._owner))
        for step in self.steps:
            tensors = {x for part in (step.node, *step.helpers) for node in tensor_reads(step, part) for x in ast.walk(node)}
            for node, value in step.values.items():
                slot = step.slots.get(node)
                if isinstance(node, ast.Name) and node not in tensors and ast.unparse(node) not in step.writes:
                    is_attribute = slot and not is_inner(step, node) and slot.home is step.call and is_object(step.call.owner)
                    yield from [node.id] * (not is_attribute)

    def _give(self, symbol: Symbol, at: int, wishes: list[str] | None, step: Visit | None = None) -> None:
        """A name is free again once its last reader has been computed."""
        if step and step.branches:
            choice = next((x for y in with_branches(step) for x in y.writes.values() if symbol in x.earlier and x in self.symbols), None)
            if choice:
                self.symbols[symbol] = self.symbols[choice]
                return
        is_long = step is not None and (bool(step.branches) or isinstance(step.node, ast.For))
        for name in wishes or self._wishes(symbol):
            holder = self._holders.get(name)
            last = self._last_use.get(holder, -2) if holder else -2
            is_rival = holder is not None and (at < 0 or holder.visit is symbol.visit or (is_long and holder.visit and holder.visit.unit is step and holder.name != symbol.name))
            is_free = last < at or (last == at and (not is_long or holder in symbol.earlier or (holder and holder.name == symbol.name)))
            if name.isidentifier() and name not in self._reserved and is_free and not is_rival:
                self.symbols[symbol], self._holders[name] = name, symbol
                return
        assert symbol.visit
        raise symbol.visit.refuse(f"no name is left for `{symbol.name}` in a new function")

    def _wishes(self, symbol: Symbol) -> list[str]:
        visit = symbol.visit
        assert visit
        own = [x.lstrip("_") for x in (self._spelling(symbol), symbol.name, *symbol.aliases) if x.lstrip("_")] or ["result"]
        base, holder = own[0], self._holder(visit.call.owner)
        scopes = reversed(self._writer._own_scopes(visit))  # type: ignore[attr-defined]
        found = [base, *own[1:], *[f"{holder}_{base}"] * bool(holder), *(f"{x}_{base}" for x in scopes)]
        function = getattr(visit.call.node, "name", "__")
        found += [f"{stem(function)}_{base}"] * (not function.startswith("__") and visit not in self.steps)
        found += [f"{word}_{base}" for word in (("new", "next") if visit in self.steps else ()) + ("other", "given")]
        return found

    def _spelling(self, symbol: Symbol) -> str:
        """A tensor from elsewhere is called what the first statement that reads it calls it."""
        if symbol.visit and symbol.visit in self.steps:
            return ""
        for step in self.steps:
            for node in tensor_reads(step, step.node):
                value = step.values[node]
                if isinstance(value, Tensor) and value.symbol is symbol and isinstance(node, ast.Name | ast.Attribute):
                    return ast.unparse(node).rpartition(".")[2]
        return ""

    def _holder(self, owner: Owner) -> str:
        if owner is self._owner:
            return ""
        if isinstance(owner, Instance):
            for name, slot in getattr(self._owner, "attributes", getattr(self._owner, "slots", {})).items():
                if slot.value is owner:
                    return identifier(name)
            return identifier(getattr(owner.cls.node, "name", ""))
        return self._writer.part_name(owner.part) if owner.part else ""


def _reads(part: Visit | Block) -> list[Symbol]:
    return part.inputs if isinstance(part, Block) else [*part.reads]


def _written(step: Visit) -> list[Symbol]:
    """The choices come before what they choose from, which gets their names."""
    return [symbol for each in with_branches(step) for symbol in each.writes.values()]
