import unittest

from postage import cents


class Light(unittest.TestCase):
    def test_up_to_two_kilograms(self):
        self.assertEqual([cents("300 g"), cents("2 kg")], [400, 400])
