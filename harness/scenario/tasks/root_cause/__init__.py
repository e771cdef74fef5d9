"""Root cause analysis, from OpenRCA: find when, where and why a system failed, from its telemetry."""
