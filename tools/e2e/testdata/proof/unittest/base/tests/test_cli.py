import subprocess
import sys
import unittest


def run(text):
    command = [sys.executable, "-m", "logscan"]
    return subprocess.run(command, input=text, capture_output=True, text=True)


class CommandTest(unittest.TestCase):
    def test_report(self):
        self.assertEqual(run("WARN: a\nINFO: b\n").stdout, "INFO 1\nWARN 1\n")
