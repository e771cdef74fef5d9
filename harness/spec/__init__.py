"""The frozen values that files hold: settings, scenarios, policies and experience."""
