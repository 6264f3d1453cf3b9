"""The plugins and profiles of a KubeSchedulerConfiguration that was used together with a Policy."""

from attrs import evolve

from legacy_sched.config.modern import Configuration, PluginEntry, ProfileConfig
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Place
from legacy_sched.documents.text import listing
from legacy_sched.objects.base import DEFAULT_SCHEDULER
from legacy_sched.releases import policies as old
from legacy_sched.releases import targets
from legacy_sched.translation.out_of_tree import keep_out_of_tree_entries
from legacy_sched.translation.plan import Plan


def plan_config_entries(plan: Plan, config: Configuration, place: Place) -> None:
    given, *others = config.profiles or (ProfileConfig(),)
    _keep_out_of_tree_plugins(plan, given)
    if dropped := _built_in_plugins_named(given):
        message = f"the entries for {listing(dropped)} are left out, as the Policy overrides them"
        plan.warn(
            Code.SETTING_DROPPED, "plugins", message, "Add them again if you need them.", place
        )
    if others:
        names = listing(str(one.scheduler_name) for one in others)
        message = f"a scheduler with a Policy ran only one profile, so this leaves out {names}"
        plan.warn(
            Code.SETTING_DROPPED, "profiles", message, "Add them again if you need them.", place
        )
    if plan.source_in(old.RESETS_SCHEDULER_NAME) and given.scheduler_name not in (
        None,
        DEFAULT_SCHEDULER,
    ):
        message = (
            f"with a Policy, 1.22 ran as {DEFAULT_SCHEDULER} though the file said "
            f"{given.scheduler_name}"
        )
        advice = "Check which schedulerName your pods use."
        plan.warn(Code.NAME_WAS_RESET, "schedulerName", message, advice, place)


def _keep_out_of_tree_plugins(plan: Plan, given: ProfileConfig) -> None:
    keep_out_of_tree_entries(plan, given.plugins, with_scores=True)
    if sorters := plan.extra.get("queueSort"):  # only one plugin may sort
        plan.extra["queueSort"] = evolve(sorters, disabled=(PluginEntry("PrioritySort"),))
    for entry in given.plugin_config:
        if entry.name not in targets.PLUGINS:
            plan.args[entry.name] = entry.args


def _built_in_plugins_named(given: ProfileConfig) -> list[str]:
    names = [e.name for point in given.plugins.values() for e in (*point.enabled, *point.disabled)]
    names += (entry.name for entry in given.plugin_config)
    return [name for name in dict.fromkeys(names) if name in targets.PLUGINS]
