"""Sets of task numbers, at a cost that does not depend on how many they are."""

from bisect import bisect_left

Range = tuple[int, int]
"""The numbers from the first up to, but not including, the second."""


class Ranges:
    def __init__(self) -> None:
        self.size = 0
        self._ranges: list[Range] = []

    def add(self, ranges: list[Range]) -> None:
        own = self._ranges
        for low, high in ranges:
            self.size += high - low
            at = bisect_left(own, (low, high))
            if at < len(own) and own[at][0] == high:
                high = own.pop(at)[1]
            if at and own[at - 1][1] == low:
                own[at - 1] = own[at - 1][0], high
            else:
                own.insert(at, (low, high))

    def take(self, count: int, highest: bool = False) -> list[Range]:
        """Remove the lowest `count` numbers, or the highest."""
        self.size -= count
        taken, own, end = [], self._ranges, -1 if highest else 0
        while count:
            low, high = own[end]
            if high - low <= count:
                del own[end]
            elif highest:
                own[end], low = (low, high - count), high - count
            else:
                own[end], high = (low + count, high), low + count
            taken.append((low, high))
            count -= high - low
        return taken

    def common(self, ranges: list[Range]) -> list[Range]:
        return [
            (max(low, start), min(high, stop))
            for low, high in ranges
            for start, stop in self._ranges
            if start < high and low < stop
        ]
