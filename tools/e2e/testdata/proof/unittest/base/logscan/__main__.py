import sys

from logscan.scan import count


def main():
    counts = count(sys.stdin)
    for level in sorted(counts):
        print(level, counts[level])
    return 0


if __name__ == "__main__":
    sys.exit(main())
