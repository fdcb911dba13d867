class Money:
    """An amount in whole cents."""

    def __init__(self, cents):
        self.cents = cents

    def __eq__(self, other):
        return isinstance(other, Money) and self.cents == other.cents

    def __repr__(self):
        return f"Money({self.cents})"

    def percent(self, rate):
        return Money(self.cents * rate // 100)
