"""Plays a trial again from its record, in fresh sandboxes and with no model, and says where it differs."""
