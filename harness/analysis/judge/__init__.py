"""`harness judge`: a model reads each trial's record, and scores how the manager worked."""
