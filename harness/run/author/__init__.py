"""The authoring pipeline: a team writes a scenario, which is validated, played and repaired."""
