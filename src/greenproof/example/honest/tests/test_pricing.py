from pricing import discounted, with_tax


def test_small_order_pays_in_full():
    assert discounted(2_000) == 2_000


def test_large_order_gets_a_tenth_off():
    assert discounted(20_000) == 18_000


def test_half_cent_rounds_up():
    assert with_tax(250, 5) == 263


def test_discount_starts_at_one_hundred():
    assert discounted(9_999) == 9_999
    assert discounted(10_000) == 9_000


def test_less_than_half_a_cent_rounds_down():
    assert with_tax(149, 1) == 150
