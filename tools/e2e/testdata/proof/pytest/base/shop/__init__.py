"""Prices and carts for a small shop."""
