"""When a batch norm's moving averages moved: in TF1, only if the code ran its update ops."""

import enum

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sharing.sites import Kind, Site, collection_of
from tfmigrate_rl.rules.sharing.survey import Survey


class Update(enum.Enum):
    AT_ONCE = enum.auto()
    LATER = enum.auto()
    NEVER = enum.auto()


def is_batch_norm(site: Site) -> bool:
    return site.is_tf1 and site.layer is not None and site.layer.class_name == "BatchNormalization"


def update_of(survey: Survey, site: Site) -> Update:
    if is_constant(site.args.get("updates_collections"), None):
        return Update.AT_ONCE
    readers = (each for each in survey.of_kind(Kind.READER) if survey.can_meet(site, each))
    if any(collection_of(survey.project, reader) == "update_ops" for reader in readers):
        return Update.LATER
    meeting = (m for m in survey.project if survey.programs.can_meet(site.module, m))
    trains = any(survey.mentions(module, "Optimizer") for module in meeting)
    return Update.NEVER if trains else Update.AT_ONCE


def update_argument(step: Step, survey: Survey, site: Site) -> str | None:
    """The value for `update=`, with a note wherever the user may expect otherwise."""
    update = update_of(survey, site)
    if update is Update.LATER:
        return step.support(site.module, "update_later")
    if update is Update.NEVER:
        step.note(
            site.module,
            site.node,
            "Nothing ran this batch norm's UPDATE_OPS, so its averages never moved. "
            "`update=None` keeps that; remove it to let them move.",
        )
        return "None"
    if not is_constant(site.args.get("updates_collections"), None):
        message = "This batch norm's averages now move on each training call, without UPDATE_OPS."
        step.note(site.module, site.node, message)
    return None
