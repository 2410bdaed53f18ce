"""What a cart costs. Money is in whole cents, so sums are exact."""

import csv
from pathlib import Path

PRICE_LIST = Path(__file__).with_name("prices.csv")


def load_prices() -> dict[str, int]:
    with PRICE_LIST.open(newline="") as rows:
        return {item: int(cents) for item, cents in csv.reader(rows)}


def price_of(item: str, prices: dict[str, int]) -> int:
    return prices[item.lower()]


def total(items: list[str], prices: dict[str, int]) -> int:
    return sum(price_of(item, prices) for item in items)
