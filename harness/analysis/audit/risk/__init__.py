"""What a misled subagent could have done with its grant, and the smallest change that would stop it."""
