"""`harness learn`: extracts experience for later managers from earlier runs."""
