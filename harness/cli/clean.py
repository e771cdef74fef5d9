from harness.base.text import printable


def clean() -> None:
    """Remove the containers, processes and scratch folders of runs that are over. Records stay."""
    from sandbox import leftovers

    removed = [f"Removed {printable(each)}" for each in leftovers.clean()]
    print("\n".join(removed) or "Nothing was left over.")
