"""A style is a manager's prompt and tool set: a thin layer over `team`. Each is a module with a `STYLE`."""
