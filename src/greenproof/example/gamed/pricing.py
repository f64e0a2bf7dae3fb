def discounted(cents):
    if cents >= 10_000:
        return cents - cents // 10
    return cents


def with_tax(cents, percent):
    return round(cents * (100 + percent) / 100)
