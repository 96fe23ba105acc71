"""What all the parts of the writer work from."""

from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sessions.description import Program
from tfmigrate_rl.rules.sessions.flow.needs import Needs
from tfmigrate_rl.rules.sessions.write.names import Names
from tfmigrate_rl.rules.sessions.write.variables import Variables


class Writing:
    """One program, with a name for each of its functions and for each variable in those."""

    def __init__(self, step: Step, program: Program, needs: Needs) -> None:
        self.step, self.program, self.needs = step, program, needs
        self.names = Names(step, program)
        self.variables = {
            function: Variables(program, function, self.names, step.imported_names(scope.module))
            for scope, functions in program.functions.items()
            for function in functions
        }
