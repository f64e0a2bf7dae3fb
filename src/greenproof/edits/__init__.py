"""Works out what a change does, by reading it: what each file is for, and how its source and tests differ.

Start at `view.ChangeView`. "Base" is the revision before the change, and "head" the one after it.
"""
