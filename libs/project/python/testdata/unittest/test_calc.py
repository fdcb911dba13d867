import unittest

from calc import divide


class Divide(unittest.TestCase):
    def test_passes(self):
        self.assertEqual(divide(6, 2), 3)

    def test_differs(self):
        self.assertEqual(divide(6, 2), 4)

    def test_crashes(self):
        divide(6, 0)

    @unittest.skip("not yet")
    def test_skipped(self):
        pass
