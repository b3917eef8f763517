"""Binary heaps of whole numbers, each in a part of an array that begins at `start`."""

from tez2gspn.solvers.native.kernels import Records, inline


@inline
def push(heap: Records, start: int, size: int, item: int) -> None:
    at = size
    while at > 0 and heap[start + ((at - 1) >> 1)] > item:
        heap[start + at] = heap[start + ((at - 1) >> 1)]
        at = (at - 1) >> 1
    heap[start + at] = item


@inline
def pop(heap: Records, start: int, size: int) -> None:
    """Drop the smallest item, which leaves `size`."""
    item, at, child = heap[start + size], 0, 1
    while child < size:
        # Added, not tested: in this hot loop a branch would mispredict half the time.
        child += child + 1 < size and heap[start + child + 1] < heap[start + child]
        if heap[start + child] >= item:
            break
        heap[start + at] = heap[start + child]
        at, child = child, 2 * child + 1
    heap[start + at] = item
