from tests.rules.rllib.conftest import scripts

__all__ = ["scripts"]
