def can_ship(ordered: int, in_stock: int) -> bool:
    return ordered <= in_stock
