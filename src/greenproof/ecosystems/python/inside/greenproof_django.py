"""Does for pytest what Django's own runner does around its tests."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from typing import Any

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_collection() -> None:
    importlib.import_module("django").setup()


def pytest_collection_modifyitems(items: list[Any]) -> None:
    """Tests that roll their changes back go before those that empty the database."""
    test = importlib.import_module("django.test")

    def rank(item: Any) -> int:
        test_class = getattr(item, "cls", None) or object
        if issubclass(test_class, test.TestCase):
            return 0
        return 1 if issubclass(test_class, test.SimpleTestCase) else 2

    items.sort(key=rank)


@pytest.fixture(scope="session", autouse=True)
def _django_environment() -> Iterator[None]:
    settings = importlib.import_module("django.conf").settings
    runner = importlib.import_module("django.test.utils").get_runner(settings)(verbosity=0, interactive=False)
    runner.setup_test_environment()
    databases = runner.setup_databases()
    yield
    runner.teardown_databases(databases)
    runner.teardown_test_environment()
