from collections import Counter


def parse(line):
    """Split "LEVEL: message" into its two parts."""
    level, message = line.split(":")
    return level.strip(), message.strip()


def count(lines):
    counts = Counter()
    for line in lines:
        level, _ = parse(line)
        counts[level] += 1
    return counts
