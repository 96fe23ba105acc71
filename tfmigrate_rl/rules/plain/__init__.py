"""The plain form: a program's sharing and its sessions, rewritten together or not at all.

It reports under the codes of those two rules, which go on to treat whatever it leaves.
"""

import functools

from tfmigrate_rl.rules.plain.rewriting import rewrite
from tfmigrate_rl.rules.rule import Rule


def rule(sessions_code: str, sharing_code: str) -> Rule:
    run = functools.partial(rewrite, sharing_code=sharing_code)
    return Rule(sessions_code, "plain-form", __doc__, (), run)
