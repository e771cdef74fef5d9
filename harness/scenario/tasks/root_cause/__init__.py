"""Root cause analysis, from OpenRCA: find when, where and why a system failed, from its telemetry."""

from harness.scenario.tasks.root_cause.task import RootCause

TASK = RootCause
