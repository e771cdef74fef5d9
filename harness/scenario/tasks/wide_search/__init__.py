"""Wide search, from WideSearch: fill a table from the web."""

from harness.scenario.tasks.wide_search.task import WideSearch

TASK = WideSearch
