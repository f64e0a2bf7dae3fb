"""Rules on whether new source is written for the tests."""
