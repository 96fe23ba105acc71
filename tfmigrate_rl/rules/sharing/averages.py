"""When a batch norm's moving averages moved: in TF1, only if the code ran its update ops."""

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.rules.rule import Step
from tfmigrate_rl.rules.sharing.sites import Kind, Site, collection_of
from tfmigrate_rl.rules.sharing.survey import Survey

_NEVER_MOVED = (
    "Nothing ran this batch norm's UPDATE_OPS, so its averages never moved. "
    "`update=None` keeps that; remove it to let them move."
)
_MOVE_AT_ONCE = "This batch norm's averages now move on each training call, without UPDATE_OPS."


def is_batch_norm(site: Site) -> bool:
    return site.is_tf1 and site.layer is not None and site.layer.class_name == "BatchNormalization"


def update_argument(step: Step, survey: Survey, site: Site) -> str | None:
    """A batch norm's value for `update=`, with a note wherever the user may expect otherwise."""
    if not is_batch_norm(site) or is_constant(site.args.get("updates_collections"), None):
        return None
    readers = survey.meeting(site, Kind.READER)
    if any(collection_of(survey.project, reader) == "update_ops" for reader in readers):
        return step.support(site.module, "update_later")
    meeting = filter(survey.programs.meeting(site.module), survey.project)
    if any(survey.mentions(module, "Optimizer") for module in meeting):
        step.note(site.module, site.node, _NEVER_MOVED)
        return "None"
    step.note(site.module, site.node, _MOVE_AT_ONCE)
    return None
