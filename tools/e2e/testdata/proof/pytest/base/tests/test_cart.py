import pytest

from shop.cart import Cart, is_sku, shipping


@pytest.mark.parametrize(
    "cents, fee",
    [
        (1200, 495),
        (9000, 0),
    ],
)
def test_shipping(cents, fee):
    assert shipping(cents) == fee


def test_sku():
    assert is_sku("MUG-001")
    assert not is_sku("mug")


def test_total():
    cart = Cart()
    cart.add("MUG-001", 800, 2)
    assert cart.total().cents == 2095
