import pytest

QUICK_SEEDS = 12


def pytest_itemcollected(item):
    """Of a test's generated examples, the first few run by default and the rest with `-m slow`."""
    if hasattr(item, "callspec") and item.callspec.params.get("seed", 0) >= QUICK_SEEDS:
        item.add_marker(pytest.mark.slow)
