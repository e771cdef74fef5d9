"""Picks the system prompts that are worth recording. Each takes tens of kilobytes, with its tools."""

from collections import defaultdict

from harness.run.agents.gateway.request import ModelRequest


class SystemPrompts:
    def __init__(self) -> None:
        self._recorded: dict[str, list[tuple[set[str], set[str]]]] = defaultdict(list)
        """For each agent, the tools' names and the prompt's words, each time that they were recorded."""

    def is_new(self, agent: str, request: ModelRequest) -> bool:
        """Programs put dates and hashes in a prompt, so one that has mostly the same words is not new.

        Nor is that of a side call, as for a title: one with no tools, by an agent that has some.
        """
        tools, words = {tool.name for tool in request.tools}, set(request.system.split())
        for known_tools, known_words in self._recorded[agent]:
            is_alike = len(words & known_words) >= 0.7 * len(words | known_words)
            if (known_tools and not tools) or (tools == known_tools and is_alike):
                return False
        self._recorded[agent].append((tools, words))
        return True
