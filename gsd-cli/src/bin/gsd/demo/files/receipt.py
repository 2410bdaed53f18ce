"""Prints a receipt: python3 receipt.py tea tea scone"""

import sys
from collections import Counter

from cart import load_prices, total


def row(label: str, cents: int) -> str:
    return f"{label:<12}{cents // 100:>4}.{cents % 100:02}"


def receipt(items: list[str], prices: dict[str, int]) -> str:
    counts = Counter(items).items()
    rows = [row(f"{n} x {item}", total([item] * n, prices)) for item, n in counts]
    return "\n".join([*rows, row("Total", total(items, prices))])


if __name__ == "__main__":
    try:
        print(receipt(sys.argv[1:], load_prices()))
    except KeyError as unknown:
        sys.exit(f"The shop does not sell {unknown}.")
