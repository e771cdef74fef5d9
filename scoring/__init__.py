"""Pure functions from plain facts to numbers. docs/reference/scores.md gives the formulas in words."""
