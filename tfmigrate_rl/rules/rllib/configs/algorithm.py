"""Decide what an algorithm's config must say on the current Ray to mean what it meant."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from tfmigrate_rl.rules.rllib.configs import ray_table, refusals
from tfmigrate_rl.rules.rllib.configs.decisions import (
    ByTruth,
    Decisions,
    Key,
    Reworded,
    Setting,
    Value,
    key,
    shown,
)
from tfmigrate_rl.rules.rllib.configs.era import Era
from tfmigrate_rl.rules.rllib.configs.successors import (
    ADVICE,
    RENAMED,
    REPLAY,
    UNMERGED,
    WITHOUT_EFFECT,
)

OLD_STACK = ("enable_rl_module_and_learner", "enable_env_runner_and_connector_v2")
TENSORFLOW = ("tf", "tfe", "tf2")
SWITCHES = {"eager": "tf2", "use_pytorch": "torch"}
"""What `framework` replaced, and what each meant when true."""
_BUFFERS = ByTruth("MultiAgentPrioritizedReplayBuffer", "MultiAgentReplayBuffer")
_ACTION_DEFAULTS = ("normalize_actions", "clip_actions")
# Their defaults differ in nothing that is computed, or are seen to by a method below.
_NOT_PINNED = (
    *("framework", "eager_tracing", "callbacks", "evaluation_config", "lr", "vtrace"),
    *("rollout_fragment_length", "replay_sequence_length", "collect_metrics_timeout", *UNMERGED),
)
_ONLY_TRUNCATE = ("Pendulum-", "HalfCheetah-", "Swimmer-", "Reacher-", "Pusher-")
_GYM_FAMILIES = (
    *_ONLY_TRUNCATE,
    *("CartPole-", "MountainCar", "Acrobot-", "LunarLander", "BipedalWalker", "Taxi-"),
    *("FrozenLake", "Hopper-", "Walker2d-", "Humanoid", "Ant-", "Inverted"),
)
_BATCH_TOLERANCE = 1.1
_MUST_FIT = "whole fragments must now make up `train_batch_size`, to within 10%"
_UNWRAPPED = "before Ray 1.2 `use_lstm` did nothing to a custom model, which it now wraps"
_FITTED = "`rollout_fragment_length` was {}, and now follows from the size of the batch"


@dataclass
class Config:
    settings: Sequence[Setting]
    """Of two with one key, the later holds."""
    algorithms: Sequence[str]
    """Those that it is known to be for."""
    era: Era
    framework: str
    """The best that the project's code allows: "tf2", or "tf" if it needs a graph."""
    is_whole: bool = True
    """False for what overrides another config, as one policy's settings do."""
    is_builder: bool = False
    has_unseen: bool = False
    """Whether it may have further settings."""
    read: Container[str] = ()
    """The names that the project's own code looks up."""
    env: object = None
    """The environment, where it is named beside the config."""
    hints: Sequence[str] = ()
    """Texts that may name its algorithm, the surest first."""

    def given(self, path: str) -> list[Setting]:
        """The settings with this key, or with the one that has replaced it."""
        keys = key(path), key(RENAMED.get(path, path))
        return [each for each in self.settings if each.key in keys]

    def value(self, path: str, default: object = None) -> object:
        found = default
        for each in self.given(path):
            found = each.value if each.is_certain or each.value == found else Value.COMPUTED
        return found

    @property
    def is_torch(self) -> bool:
        return self.value("framework") == "torch" or self.value("use_pytorch") is True

    @property
    def is_tensorflow(self) -> bool:
        """Whether it says so itself."""
        words = {word for each in self.given("framework") for word in each.words}
        return bool(words.intersection(TENSORFLOW) or self.given("eager"))


def is_rllibs(name: str) -> bool:
    was_one = any(name in own for own in ray_table.old().defaults.values())
    return was_one or name in RENAMED or is_current_key(name)


def is_current_key(name: str) -> bool:
    return any(name in own for own in ray_table.new().defaults.values())


def successor(name: Key) -> Key | None:
    return key(RENAMED[path]) if (path := "/".join(name)) in RENAMED else None


def decide(config: Config, *, is_current: bool = True) -> Decisions:
    """Without `is_current`, for a Ray that still has the old keys, only the framework is set."""
    decided = Decisions()
    kept = [each for each in config.algorithms if each in ray_table.new().defaults]
    if config.is_torch or config.value(OLD_STACK[0]) is True:
        return decided
    if config.algorithms and not kept:
        if is_current and config.is_whole:
            message = f"{config.algorithms[0]} is gone from RLlib"
            decided.decline(None, refusals.REMOVED_ALGORITHM, message)
        return decided
    if not kept:
        decided = _Decider(config, _guess(config)).run(is_current)
        if decided.additions and config.is_whole:
            decided.notes.append(f"no trainer is in sight, so this is taken for {_guess(config)}'s")
        return decided
    return _for_all({name: _Decider(config, name).run(is_current) for name in kept})


def _for_all(by_algorithm: dict[str, Decisions]) -> Decisions:
    """A config that several algorithms may be given gets what suits them all."""
    out, each = Decisions(), list(by_algorithm.values())
    for own in each:
        out.edits |= {k: edit for k, edit in own.edits.items() if edit.keys or k not in out.edits}
        out.notes += own.notes
    reported = [{setting for setting, _, _ in own.findings} for own in each]
    for finding in (found for own in each for found in own.findings):
        # A key that one of them ignores may be meant for another.
        if finding[1] is not refusals.IGNORED_SETTING or all(finding[0] in x for x in reported):
            out.findings.append(finding)
    wanted = {name: value for own in each for name, value in own.additions.items()}
    out.additions = {
        name: value
        for name, value in wanted.items()
        if all(own.additions.get(name, ...) == value for own in each)
    }
    for algorithm, own in by_algorithm.items():
        if left := {name: x for name, x in own.additions.items() if name not in out.additions}:
            out.apart[algorithm] = left
    return out


def _guess(config: Config) -> str:
    """The first algorithm that has the most of its keys, and that the code names if it can."""
    old, new = ray_table.old().defaults, ray_table.new().defaults
    names = {"/".join(each.key) for each in config.settings}

    def fit(algorithm: str) -> tuple[int, ...]:
        known = len(names & (old[algorithm].keys() | new[algorithm].keys()))
        return known, *(algorithm in hint.upper() for hint in config.hints)

    return max(("PPO", "DQN", *old), key=fit)


def _overshot(wanted: int, per_round: int) -> int | None:
    """The batch that whole rounds of sampling make, if Ray now finds that too far off."""
    sampled = -(-wanted // max(per_round, 1)) * per_round
    return sampled if sampled > wanted * _BATCH_TOLERANCE else None


class _Decider:
    def __init__(self, config: Config, algorithm: str) -> None:
        self._config, self._algorithm, self._out = config, algorithm, Decisions()
        self._old = ray_table.old().defaults[algorithm]
        self._new = ray_table.new().defaults[algorithm]
        self._settled: set[Setting] = set()
        self._is_migrated = bool(config.given(OLD_STACK[0]))
        self._keeps_defaults = config.era.has_ray_1_defaults and not self._is_migrated

    def run(self, is_current: bool) -> Decisions:
        self._choose_framework(is_current)
        if not is_current:
            return self._out
        for name in OLD_STACK:
            self._add(name, False)
        self._limit_episodes()
        self._choose_buffer()
        self._fit_batches()
        self._check_values()
        self._check_wrapping()
        for setting in self._config.settings:
            if setting not in self._settled and setting not in self._out.edits:
                self._follow(setting)
        self._pin_defaults()
        return self._out

    def _value(self, path: str) -> object:
        return self._config.value(path, self._old.get(path))

    def _take(self, path: str) -> list[Setting]:
        self._settled.update(found := self._config.given(path))
        return found

    def _add(self, path: str, value: object) -> None:
        name = key(path)
        for each in self._config.settings:
            keys = edit.keys if (edit := self._out.edits.get(each)) else (each.key,)
            if each.is_certain and name in (*keys, successor(each.key)):
                return
        if self._config.is_whole:
            self._out.additions[name] = value

    def _choose_framework(self, is_current: bool) -> None:
        config, out = self._config, self._out
        gpus = self._value("num_gpus")
        needs_graph = isinstance(gpus, int | float) and gpus > 1 and is_current
        best = "tf" if needs_graph and not config.era.needs_eager else config.framework
        words = {"tfe": "tf2"} | ({"tf": best} if best != "tf" else {})
        for each in (chosen := self._take("framework")):
            if words.keys() & each.words:
                out.change(each, Reworded(words), "the config can ask for eager TensorFlow")
        switches = [each for name in SWITCHES for each in self._take(name)]
        in_use = [each for each in switches if each.value is not False] or switches[:1]
        for each in switches:
            if each not in in_use or (chosen and each.value is False):
                out.drop(each)
            elif chosen or len({other.key for other in in_use}) > 1:
                message = "`eager` and `use_pytorch` have given way to `framework`"
                out.decline(each, refusals.COMPUTED_SETTING, message)
            else:
                out.move(each, ("framework",), value=ByTruth(SWITCHES[each.key[0]], best))
        self._add("framework", best)
        said = {word for each in chosen for word in each.words}
        was_eager = bool(said & {"tfe", "tf2"}) or any(x.value is True for x in switches)
        if needs_graph and (was_eager or best != "tf"):
            message = "RLlib trains eagerly on at most one GPU"
            out.decline(config.given("num_gpus")[-1], refusals.REJECTED_SETTING, message)
        elif needs_graph and not self._is_migrated:
            out.notes.append("this stays in graph mode, which alone trains on several GPUs")
        if was_eager and config.era.ran_eagerly and self._keeps_defaults and is_current:
            self._add("eager_tracing", False)

    def _limit_episodes(self) -> None:
        """RLlib passes `env_config` to `gymnasium.make`, which has a limit of its own."""
        env = self._config.value("env", self._config.env)
        if not isinstance(env, str) or env in self._config.era.own_environments:
            return
        if not (env.startswith(_GYM_FAMILIES) and env.rpartition("-v")[2].isdigit()):
            return
        only_truncates = env.startswith(_ONLY_TRUNCATE)
        for each in self._config.given("horizon"):
            if each.value is not None and "horizon" not in self._config.read:
                self._out.move(each, ("env_config", "max_episode_steps"))
        for each in self._config.given("no_done_at_end") if only_truncates else ():
            self._out.drop(each)
        if self._config.given("horizon") and self._value("no_done_at_end") is not True:
            self._out.notes.append("the value of the last state now counts where time runs out")

    def _choose_buffer(self) -> None:
        if REPLAY not in self._new:
            return
        config, is_prioritized = self._config, self._value("prioritized_replay")
        for each in self._take("prioritized_replay"):
            self._out.move(each, (REPLAY, "type"), value=_BUFFERS)
        anneals = self._value("final_prioritized_replay_beta")
        anneals = anneals != self._value("prioritized_replay_beta")
        for each in config.settings:
            if "prioritized_replay_" in each.key[0]:
                is_idle = each.key[0] not in RENAMED and not anneals
                if is_prioritized is False or is_idle:
                    self._out.drop(each)
        # A buffer of another type starts from none of the default one's settings.
        if not any(each.is_certain for each in config.given(f"{REPLAY}/type")):
            by_default = self._old["prioritized_replay"]
            self._add(f"{REPLAY}/type", _BUFFERS.if_true if by_default else _BUFFERS.if_false)
            self._add(f"{REPLAY}/capacity", self._old["buffer_size"])

    def _fit_batches(self) -> None:
        """Ray 1.0 adjusted these sizes to one another, where Ray now raises."""
        config, out = self._config, self._out
        given = config.given("sample_batch_size")
        if not config.is_whole or self._is_migrated or not (given or self._keeps_defaults):
            return
        length = config.value("sample_batch_size", self._old["rollout_fragment_length"])
        if "n_step" in self._new:
            steps = self._value("n_step")
            if isinstance(length, int) and isinstance(steps, int):
                if given and length < steps:
                    self._set(given[-1], steps, "a fragment must now be as long as `n_step`")
                elif length > steps:
                    self._add("rollout_fragment_length", length)
        elif self._new["rollout_fragment_length"] == "auto":
            sizes = ("num_workers", "num_envs_per_worker", "train_batch_size")
            match length, *map(self._value, sizes):
                case int(length), int(workers), int(envs), int(wanted) if not config.has_unseen:
                    self._add("rollout_fragment_length", length)
                    self._round_batch(wanted, length * max(workers, 1) * envs)
                case int(length), _, _, int(wanted) if given and _overshot(wanted, length):
                    self._set(
                        given[-1], "auto", "no whole number of these fragments fits the batch"
                    )
                    out.notes.append(_FITTED.format(length))
                case _ if length != "auto":
                    out.notes.append(_MUST_FIT if given else _FITTED.format(length))

    def _round_batch(self, wanted: int, per_round: int) -> None:
        if sampled := _overshot(wanted, per_round):
            why = f"whole fragments made a batch of {sampled}, which the config must now say"
            for each in self._config.given("train_batch_size")[-1:]:
                self._set(each, sampled, why)
            self._add("train_batch_size", sampled)

    def _set(self, setting: Setting, value: object, why: str) -> None:
        if new := successor(setting.key):
            self._out.move(setting, new, value=value)
        else:
            self._out.change(setting, value, why)

    def _check_values(self) -> None:
        config, out = self._config, self._out
        for each in self._take("simple_optimizer"):
            # Eager mode has no other optimizer, and now raises if one is asked for.
            if each.value is False or (each.value is not True and config.framework == "tf2"):
                out.drop(each)
        for each in config.given("multiagent/policies_to_train"):
            if isinstance(each.value, str):
                out.change(each, [each.value], "`policies_to_train` must now be a list")
        for each in config.given("entropy_coeff"):
            if type(each.value) is int:
                out.change(each, float(each.value), "`entropy_coeff` must now be a float")
        # PPO's own key overrode its model's. No other algorithm had one.
        sharing = sorted(config.given("vf_share_layers"), key=lambda each: len(each.key))
        if sharing and len(sharing[0].key) != len(sharing[-1].key):
            kept = sharing[0 if "vf_share_layers" in self._old else -1]
            for each in sharing if kept.is_certain else ():
                if each.key != kept.key:
                    out.drop(each)
        for each in self._take("input_evaluation"):
            if each.value == []:
                out.drop(each)
            else:
                self._follow(each)
        for each in self._take("model/custom_preprocessor"):
            if each.value is not None:
                message = "custom preprocessors are gone; use a `gymnasium.ObservationWrapper`"
                out.decline(each, refusals.REJECTED_SETTING, message)
        by_default = self._old.get("vtrace") if self._keeps_defaults and config.is_whole else True
        if "vtrace" in self._new and config.value("vtrace", by_default) is False:
            message = f"{self._algorithm} can no longer train without V-trace; set `vtrace` to true"
            out.decline(
                next(iter(config.given("vtrace")), None), refusals.REJECTED_SETTING, message
            )
        if config.value("exploration_config/type") == "ParameterNoise":
            self._add("batch_mode", "complete_episodes")
        if self._new["lr"] is None:  # SAC does not use it, but an eager policy needs one
            self._add("lr", self._old["lr"])
        if config.value("output") is not None:
            self._add("output_write_episodes", False)

    def _check_wrapping(self) -> None:
        config = self._config
        if config.era.wraps_custom_models or self._is_migrated:
            return
        is_custom = config.value("model/custom_model") is not None
        for each in config.given("model/use_lstm") if is_custom else ():
            if each.value is True and config.era.is_pinned:
                self._out.change(each, False, _UNWRAPPED)
            elif each.value is not False:
                self._out.notes.append(f"{_UNWRAPPED}; remove it if that was your Ray")

    def _is_known(self, path: str) -> bool:
        if path in self._new or (path.startswith(REPLAY) and REPLAY in self._new):
            return True
        methods = ray_table.new().methods.values()
        return self._config.is_builder and any(path in keywords for keywords in methods)

    def _follow(self, setting: Setting) -> None:
        out, path = self._out, "/".join(setting.key)
        new, is_read = successor(setting.key), setting.key[-1] in self._config.read
        if path == "model/lstm_use_prev_action_reward":
            out.move(setting, ("model", "lstm_use_prev_action"), ("model", "lstm_use_prev_reward"))
        elif new and (self._is_known(RENAMED[path]) or new[0] in UNMERGED):
            out.move(setting, new)
        elif self._is_known(path) and not new:
            return
        elif path in WITHOUT_EFFECT or setting.value == self._old.get(path, ...):
            if not is_read:
                out.drop(setting)
        elif path in self._old or path in ADVICE:
            advice = ADVICE.get(path, "nothing has taken its place")
            out.decline(
                setting, refusals.IGNORED_SETTING, f"{shown(setting.key)} is gone: {advice}"
            )
        elif is_current_key(path) and not setting.is_certain:
            return  # it is set where another algorithm is chosen
        elif len(setting.key) == 1 and self._config.algorithms and not is_read:
            message = f"{self._algorithm} has no setting {shown(setting.key)}"
            out.decline(setting, refusals.IGNORED_SETTING, message)

    def _pin_defaults(self) -> None:
        for section in UNMERGED:
            inner = self._old.get(section)
            if isinstance(inner, dict) and self._config.given(section) and not self._is_migrated:
                for name, value in inner.items():
                    if not self._sets(section, name):
                        self._add(f"{RENAMED.get(section, section)}/{name}", value)
        for path, value in self._old.items() if self._keeps_defaults else ():
            new = RENAMED.get(path, path)
            # PPO's own `vf_share_layers` overrode its model's.
            if path in _NOT_PINNED or new not in self._new or (path == new and self._is_moved(new)):
                continue
            if path in _ACTION_DEFAULTS and not self._config.era.has_raw_actions:
                continue
            # DQN's actions are discrete, and SAC's were normalized already.
            is_alone = len(self._config.algorithms) < 2
            is_moot = path in _ACTION_DEFAULTS and "n_step" in self._new and is_alone
            if (value or None) != (self._new[new] or None) and not is_moot:
                self._add(new, value)

    def _sets(self, section: str, name: str) -> bool:
        wanted = (section, name), (RENAMED.get(section, section), name)
        return any((successor(x.key) or x.key) in wanted for x in self._config.settings)

    def _is_moved(self, path: str) -> bool:
        return any(new == path and old in self._old for old, new in RENAMED.items())
