"""Runs a project's tests for the checks. A run is made when it is first needed, and its result is shared.

Base is the revision before the change, and head the one after. The code of either can be run with the
tests of either, which gives "the four runs". `project.py` makes a run, and `comparison.py` compares the
four. `variants/` runs head with small edits, such as faults put in on purpose.
"""
