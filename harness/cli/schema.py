def schema() -> None:
    """Print the JSON Schema of scenario.yaml, for editors."""
    from harness import api

    print(api.scenario_schema(), end="")
