#!/usr/bin/env python3
# -*- coding: utf-8 -*-
"""A program to mark and to break."""
from __future__ import division
def twice(function):
    return lambda *args: 2 * function(*args)
@twice
def multiply(a, b):
    """Keeps its docstring."""
    return a * b
class Basket:
    limit = 3
    def __init__(self):
        self.__items = {"apples": [1]}
    def items(self):
        try:
            return self.__items
        except KeyError as error:
            raise ValueError(f"no {error!r:'>10}") from error
import sys
from unittest import mock
square = lambda n: n * n
def sign(n):
    if n > 0: return "positive"
    elif n < 0:  # unrun
        return "negative"  # unrun
    return "zero"  # unrun
if __name__ == "__main__":
    with mock.patch("os.mkdir") as mkdir, mock.patch("builtins.open"):
        for n in 1, 2:
            print(sign(n), square(n), mkdir.call_count)
    while not n:
        n += 1  # unrun
    print(multiply(3, 4), Basket().items())
    print("line", sys._getframe().f_lineno)
