"""Projects that have no pytest of their own."""

import importlib.util
import shutil
import venv
from pathlib import Path

import pytest
from support import Repo, found, need, reason

pytestmark = pytest.mark.slow

ADD = {
    "calc.py": "def add(a, b):\n    return a + b\n",
    "test_calc.py": """
        import unittest
        from calc import add
        class Add(unittest.TestCase):
            def test_add(self):
                self.assertEqual(add(2, 3), 5)
    """,
}
SHOP = {
    "manage.py": 'import os\nos.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_settings")\n',
    "site_settings.py": """
        INSTALLED_APPS = ["shop"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}}
    """,
    "shop/__init__.py": "",
    "shop/models.py": """
        from django.db import models
        class Item(models.Model):
            stock = models.IntegerField()
        def on_sale():
            return Item.objects.filter(stock__gt=0).count()
    """,
    "shop/tests.py": """
        from django.test import TestCase
        from shop.models import Item, on_sale
        class Stock(TestCase):
            def test_sold_out(self):
                Item.objects.create(stock=0)
                self.assertEqual(on_sale(), 0)
            def test_in_stock(self):
                Item.objects.create(stock=1)
                self.assertEqual(on_sale(), 1)
    """,
}


def repo_with(tmp_path, *packages):
    venv.create(tmp_path / "env", symlinks=True)
    site = next(tmp_path.glob("env/lib/*/site-packages"))
    for name in packages:
        spec = need(importlib.util.find_spec(name), name)
        shutil.copytree(Path(spec.origin).parent, site / name)
    return Repo(tmp_path / "repo", tmp_path / "env/bin/python")


def test_unittest_suite_runs_without_pytest(tmp_path):
    record = repo_with(tmp_path).change(ADD, {"calc.py": "def add(a, b):\n    return a - b\n"}).check()
    assert found(record) == [("test-failing", "calc.py")]


def test_suite_written_for_pytest_needs_its_own(tmp_path):
    base = ADD | {"test_more.py": "def test_more():\n    assert 1\n"}
    record = repo_with(tmp_path).change(base, {"calc.py": "def add(a, b):\n    return b + a\n"}).check()
    assert record.verdict == "inconclusive"
    assert "pytest is not installed" in reason(record)


def test_django_suite_gets_its_database(tmp_path):
    repo = repo_with(tmp_path, "django", "asgiref", "sqlparse")
    record = repo.change(SHOP, {"shop/models.py": SHOP["shop/models.py"].replace("__gt", "__gte")}).check()
    [finding] = record.findings
    assert finding.rule == "test-failing"
    assert "test_sold_out" in finding.message
