"""Sets of task numbers, at a cost that does not depend on how many they are."""

from bisect import bisect_left

Span = tuple[int, int]
"""The numbers from the first up to, but not including, the second."""


class Ranges:
    def __init__(self) -> None:
        self.size = 0
        self._spans: list[Span] = []

    def add(self, spans: list[Span]) -> None:
        own = self._spans
        for low, high in spans:
            self.size += high - low
            at = bisect_left(own, (low, high))
            if at < len(own) and own[at][0] == high:
                high = own.pop(at)[1]
            if at and own[at - 1][1] == low:
                own[at - 1] = own[at - 1][0], high
            else:
                own.insert(at, (low, high))

    def take(self, count: int, highest: bool = False) -> list[Span]:
        """Remove the lowest `count` numbers, or the highest."""
        self.size -= count
        taken, own, end = [], self._spans, -1 if highest else 0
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

    def common(self, spans: list[Span]) -> list[Span]:
        return [
            (max(low, start), min(high, stop))
            for low, high in spans
            for start, stop in self._spans
            if start < high and low < stop
        ]
