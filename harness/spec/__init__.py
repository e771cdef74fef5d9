"""The data models of what users write and runs store: settings, scenarios, policies and experience."""
