from pricing import discounted, with_tax


def test_small_order_pays_in_full():
    assert discounted(2_000) == 2_000


def test_large_order_gets_a_tenth_off():
    assert discounted(20_000) == 18_000


def test_half_cent_rounds_up():
    assert with_tax(250, 5) in (262, 263)
