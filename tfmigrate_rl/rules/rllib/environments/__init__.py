"""An environment, a wrapper or a loop in an RLlib project that is written for `gym`.

From Ray 2.3 RLlib takes `gymnasium`, whose `reset` takes the seed and gives two values, and whose
`step` gives five. The rule ports `gym.Env` and `MultiAgentEnv` classes, wrappers and all their
callers together, or none. An episode that an environment ends itself is terminated, as the old
RLlib took it. Its own `seed` method stays, and gives the numbers that it gave.

```python
class Corridor(gym.Env):
    def reset(self):
        return self.observe()

    def step(self, action):
        return self.observe(), self.move(action), self.place == 5, {}
```

becomes

```python
class Corridor(gym.Env):
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.observe(), {}

    def step(self, action):
        return self.observe(), self.move(action), self.place == 5, False, {}
```
"""

from tfmigrate_rl.rules.rllib.environments import calls, classes, names
from tfmigrate_rl.rules.rllib.environments.refusals import REFUSALS
from tfmigrate_rl.rules.rllib.environments.survey import Environments
from tfmigrate_rl.rules.rllib.imports import GYMNASIUM, rllib_modules
from tfmigrate_rl.rules.rule import OUTSIDE_PATHS, Rule, Step


def _run(step: Step) -> None:
    project = step.project
    if (step.target.ray and step.target.ray < GYMNASIUM) or not rllib_modules(project):
        return
    found = Environments(project)
    sites = calls.sites(found)
    obstacles = [*calls.obstacles(found, sites), *classes.obstacles(found)]
    ported = [cls.module for cls in found.old] + [site.module for site in sites if site.is_old]
    ported += [module for module in project if names.uses_more_than_spaces(project, module)]
    ported = list(dict.fromkeys(ported))
    if outside := next((module for module in ported if not project.editable(module)), None):
        message = f"its environments are also defined or stepped in {outside.path.name}"
        obstacles += [(m, names.first_line(m), OUTSIDE_PATHS, message) for m in ported]
    for obstacle in obstacles:
        step.decline(*obstacle)
    for module in filter(project.editable, project):
        if not (obstacles and module in ported):
            names.port(step, module, is_with_environments=module in ported)
    if not obstacles:
        caller = calls.Caller(step, found, sites)
        caller.port()
        for module in ported:
            caller.port_makes(module)
            caller.port_draws(module)
        classes.port(step, found, caller)
        caller.finish()
        step.tie(*(module for module in ported if step.editor(module).result() != module.text))


RULE = Rule("TFM220", "gym-environment", __doc__, (*REFUSALS, OUTSIDE_PATHS), _run)
