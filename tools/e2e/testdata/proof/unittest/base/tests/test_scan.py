import unittest

from logscan import scan


class ScanTest(unittest.TestCase):
    def test_parse(self):
        self.assertEqual(scan.parse("INFO: started\n"), ("INFO", "started"))

    def test_count(self):
        counts = scan.count(["INFO: a", "ERROR: b", "INFO: c"])
        self.assertEqual(counts, {"INFO": 2, "ERROR": 1})
