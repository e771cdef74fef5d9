import unittest

from shop.prices import discounted
from shop.stock import can_ship


class Shop(unittest.TestCase):
    def test_discount(self):
        self.assertEqual(discounted(80, 25), 60)

    def test_shipping(self):
        self.assertFalse(can_ship(3, 2))
