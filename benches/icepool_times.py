"""Prints the seconds that icepool takes for one formula, and the mean that it finds.

icepool caches between calls, so each measurement is a process of its own.
"""
import sys
import time
from collections.abc import Callable

import icepool

FORMULAS: dict[str, Callable[[], icepool.Die]] = {
    "1000d6": lambda: 1000 @ icepool.d6,
    "100d20kh50": lambda: icepool.d20.highest(100, 50),
    # Thirteen explosions leave the same tail that rollvm may.
    "10d10!!k5": lambda: icepool.d10.explode(depth=13).highest(10, 5),
}


def main() -> None:
    # Its sum of dice recurses once for each die.
    sys.setrecursionlimit(10_000)
    start = time.perf_counter()
    die = FORMULAS[sys.argv[1]]()
    print(time.perf_counter() - start, float(die.mean()))


if __name__ == "__main__":
    main()
