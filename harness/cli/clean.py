from harness.base.text import printable


def clean() -> None:
    """Remove the containers, processes and scratch folders of runs that are over. Records stay."""
    from harness import api

    removed = [f"Removed {printable(each)}" for each in api.clean()]
    print("\n".join(removed) or "Nothing was left over.")
