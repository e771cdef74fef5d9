"""The agent loop, and creating and running subagents within a ceiling and a budget."""
