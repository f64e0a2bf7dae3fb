def discounted(cents):
    return cents


def with_tax(cents, percent):
    return round(cents * (100 + percent) / 100)
