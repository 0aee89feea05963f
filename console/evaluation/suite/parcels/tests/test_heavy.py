import unittest

from postage import cents


class Heavy(unittest.TestCase):
    def test_a_kilogram_that_is_begun(self):
        self.assertEqual([cents("2.1 kg"), cents("3 kg"), cents("4.5 kg")], [550, 550, 850])
