"""Prints the seconds that icepool takes for one formula, and the mean that it finds.

icepool caches between calls, so each measurement is a process of its own.
"""
import sys
import time
from collections.abc import Callable

import icepool

# A face of the symbol die is its hits and its surges.
SYMBOLS = [(2, 0), (2, 1), (1, 0), (1, 1), (0, 1), (0, 0)]


def symbols() -> icepool.Die:
    totals = 12 @ icepool.Die([icepool.Vector(face) for face in SYMBOLS])
    return totals.map(lambda both: both[0] + 2 * min(both[1], 3), star=False)


def poker() -> icepool.Die:
    sizes = icepool.Deck(range(1, 14), times=4).deal(5).all_counts()
    return sizes.map(lambda found: 10 * found[0] + found[1], star=False)


FORMULAS: dict[str, Callable[[], icepool.Die]] = {
    "1000d6": lambda: 1000 @ icepool.d6,
    "100d20kh50": lambda: icepool.d20.highest(100, 50),
    # Thirteen explosions leave the same tail that rollvm may.
    "10d10!!k5": lambda: icepool.d10.explode(depth=13).highest(10, 5),
    "widest set": lambda: icepool.d10.pool(30).largest_count(),
    "straight": lambda: icepool.d20.pool(20).largest_straight(),
    "without": lambda: (icepool.d6.pool(10) - icepool.d6.pool(10)).sum(),
    "beats": lambda: icepool.d10.pool(10).sort_pair(">", icepool.d10.pool(10)).size(),
    "poker": poker,
    "symbols": symbols,
}


def main() -> None:
    # Its sum of dice recurses once for each die.
    sys.setrecursionlimit(10_000)
    start = time.perf_counter()
    die = FORMULAS[sys.argv[1]]()
    print(time.perf_counter() - start, float(die.mean()))


if __name__ == "__main__":
    main()
