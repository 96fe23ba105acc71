"""Runs of initializers. The first has no work in TF2, and a later one starts variables again."""

import ast

from tfmigrate_rl.rules.plain.actions import Restarts, Vanishes
from tfmigrate_rl.rules.plain.follow.placeholders import Placeholders
from tfmigrate_rl.rules.plain.graph import Initializer, Session, Variable
from tfmigrate_rl.rules.plain.values import NONE, Value, leaves


class Starting(Placeholders):
    def initialize(self, session: Session, call: ast.Call, value: Value) -> Value:
        self.initializations += 1
        ops = [each for each in leaves(value) if isinstance(each, Initializer)]
        if len(ops) < len([*leaves(value)]):
            self.refuse(call, "one run both initializes variables and computes")
        variables = [*dict.fromkeys(variable for each in ops for variable in each.variables)]
        session.started_by |= dict.fromkeys(variables, call)
        has_changed = any(session.changed.keys() & {each, *each.sources} for each in variables)
        if has_changed or self.uncounted:
            self.seen.restarts.add(call)
        if call not in self.known.restarts:
            self.note(call, Vanishes())
            return NONE
        for other in (each for each in self.all_sessions if each is not session):
            other.lost.update(variables)
        session.lost.difference_update(variables)
        self.change(session, variables)
        for optimizer in filter(None, (each.slot_of for each in variables)):
            optimizer.needs_own_rules = True
        self.note(call, Restarts(variables))
        return NONE

    def use(self, session: Session, call: ast.Call, used: set[Variable]) -> None:
        """TF2 has one value for each variable, so sessions can only have it one after another."""
        others = (each.changed for each in self.all_sessions if each is not session)
        foreign = used & set[Variable]().union(*others) - session.changed.keys()
        self.seen.restarts.update(filter(None, map(session.started_by.get, foreign)))
        if foreign or used & session.lost:
            self.refuse(call, "two sessions hold their own values of the same variables")
