def discounted(cents):
    if cents >= 10_000:
        return cents - cents // 10
    return cents


def with_tax(cents, percent):
    return (cents * (100 + percent) + 50) // 100
