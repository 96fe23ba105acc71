"""Where a layer object is called. TF1 gave it the scope of its first call."""

import ast
from collections.abc import Mapping

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.editing.syntax import call_around, end_position
from tfmigrate_rl.rules.sharing.expressions import own_attribute
from tfmigrate_rl.rules.sharing.sites import Kind, Site


def call_points(at: Mapping[ast.AST, Site], site: Site) -> list[ast.Call] | None:
    """The calls and RNN loops that apply the object, or None if it goes where we cannot follow."""
    module, points = site.module, list[ast.Call]()
    queue: list[ast.expr] = [site.node]
    for node in queue:
        parent = call_around(module, node) or module.parent(node)
        if isinstance(parent, ast.Call):
            outer = at.get(parent)
            runs_it = outer and outer.kind is Kind.RNN and outer.args.get("cell") is node
            if parent.func is node or runs_it:
                points.append(parent)
            elif outer and outer.kind is Kind.CELL_HELPER and outer.api.endswith("Wrapper"):
                queue.append(parent)
            else:
                return None
        elif isinstance(parent, ast.Attribute) and parent.attr not in ("apply", "build", "call"):
            continue
        elif isinstance(parent, ast.Assign) and (reads := _reads(module, parent)):
            queue += [read for read in reads if read not in queue]
        else:
            return None
    return sorted(points, key=end_position) or None


def _reads(module: Module, assignment: ast.Assign) -> list[ast.expr]:
    target = assignment.targets[0]
    if len(assignment.targets) > 1:
        return []
    if isinstance(target, ast.Name):
        reads = module.uses(module.namespace(target), target.id)
        # One name often holds several layers in turn.
        block = module.block(assignment)
        again = [module.statement(each) for each in module.bindings(target)]
        later = [each for each in again if each in block and each.lineno > assignment.lineno]
        if len(again) == 1:
            return [*reads]
        if not all(each in block for each in again):
            return [*reads] if not later else []
        end = end_position(later[0]) if later else (10**9, 0)
        return [read for read in reads if end_position(assignment) < end_position(read) <= end]
    name = own_attribute(module, target)
    same = (node for node in module.nodes(ast.Attribute) if node.attr == name)
    return [node for node in same if isinstance(node.ctx, ast.Load)]
