issue: |
  Splitting a bill three ways loses a cent

  `split(1000, 3)` gives `[333, 333, 333]`, so the receipt for 10.00 adds up to 9.99.
  The shares should add up to the bill, and be as equal as they can be.

files:
  .gitignore: |
    __pycache__/

  AGENTS.md: |
    Money is always a whole number of cents. Never use floats for it.

  splitbill/__init__.py: ""

  splitbill/shares.py: |
    def split(cents, people):
        """What each person pays, in cents."""
        if people < 1:
            raise ValueError("somebody has to pay")
        share = cents // people
        return [share] * people

  splitbill/receipt.py: |
    from splitbill.shares import split


    def receipt(cents, names):
        return dict(zip(names, split(cents, len(names))))

  tests/__init__.py: ""

  tests/test_shares.py: |
    import unittest

    from splitbill.shares import split


    class SplitTest(unittest.TestCase):
        def test_an_even_bill(self):
            self.assertEqual(split(900, 3), [300, 300, 300])

        def test_nobody_to_pay(self):
            with self.assertRaises(ValueError):
                split(900, 0)

  tests/test_receipt.py: |
    import unittest

    from splitbill.receipt import receipt


    class ReceiptTest(unittest.TestCase):
        def test_everyone_is_listed(self):
            self.assertEqual(list(receipt(500, "ab")), ["a", "b"])
