from greenproof.checks.context import CheckResult


def run(c):
    return CheckResult()
