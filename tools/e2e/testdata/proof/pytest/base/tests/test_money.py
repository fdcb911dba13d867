from shop.money import Money


def test_percent():
    assert Money(2000).percent(10) == Money(200)


def test_different_amounts_differ():
    assert Money(100) != Money(200)
