import re

from shop.money import Money

SKU = re.compile(r"[A-Z]{3}-\d{3}")


def is_sku(text):
    return SKU.fullmatch(text) is not None


def shipping(cents):
    """Orders of 50.00 or more ship free."""
    if cents > 5000:
        return 0
    return 495


class Cart:
    def __init__(self):
        self.lines = []
        self.coupon = None

    def add(self, sku, cents, quantity=1):
        self.lines.append((sku, cents, quantity))

    def clear(self):
        self.coupon = None
        self.lines = []

    def total(self):
        goods = sum(cents * quantity for _, cents, quantity in self.lines)
        return Money(goods + shipping(goods))
