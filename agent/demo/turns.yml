# Each conversation's turns, and each turn's tool calls.
# The first fix is wrong on purpose. It passes its author's test, and an independent test catches it.

planner:
  - submit_plan:
      understanding: "`split` divides with `//` and throws the remainder away."
      kind: bug
      files:
        - { path: splitbill/shares.py, why: drops the remainder }
        - { path: tests/test_shares.py, why: has no uneven bill }
      approach: Hand out the remainder, in whole cents.
      risks: [Shares are no longer always equal.]
      steps: [Add a test for an uneven bill, Hand out the remainder]
      verification: The shares of 10.00 among three add up to 10.00.

coder:
  - edit:
      edits:
        - path: tests/test_shares.py
          old: "    def test_nobody_to_pay(self):"
          new: |2-
                def test_no_cent_is_lost(self):
                    self.assertEqual(sum(split(1000, 3)), 1000)

                def test_nobody_to_pay(self):
    run_tests: { tests: [tests/test_shares.py] }

  - edit:
      edits:
        - path: splitbill/shares.py
          old: |2-
                share = cents // people
                return [share] * people
          new: |2-
                share, rest = divmod(cents, people)
                return [share + rest] + [share] * (people - 1)
    run_tests: { tests: [tests/test_shares.py] }

  - finish:
      title: Keep the remainder when splitting a bill
      cause: "`split` rounded every share down."
      change: The first person pays the remainder.

  - edit:
      root_cause: One person paid the whole remainder, which can be several cents.
      edits:
        - path: splitbill/shares.py
          old: "[share + rest] + [share] * (people - 1)"
          new: "[share + 1] * rest + [share] * (people - rest)"
    run_tests: {}

  - finish:
      title: Keep the remainder when splitting a bill
      cause: "`split` rounded every share down and dropped what was left over."
      change: The cents left over go to the first people on the bill, one each.

tester:
  - create_file:
      path: tests/test_fair_shares.py
      content: |
        import unittest

        from splitbill.shares import split


        class FairSharesTest(unittest.TestCase):
            def test_leftover_cents_are_spread(self):
                self.assertEqual(sorted(split(1000, 6)), [166, 166, 167, 167, 167, 167])

  - create_file:
      path: tests/test_receipt_total.py
      content: |
        import unittest

        from splitbill.receipt import receipt


        class ReceiptTotalTest(unittest.TestCase):
            def test_the_receipt_adds_up(self):
                self.assertEqual(sum(receipt(1000, "abc").values()), 1000)

  - create_file:
      path: tests/test_free_bill.py
      content: |
        import unittest

        from splitbill.shares import split


        class FreeBillTest(unittest.TestCase):
            def test_nobody_pays(self):
                self.assertEqual(split(0, 2), [0, 0])
    submit_tests:
      tests:
        - path: tests/test_fair_shares.py
          kind: acceptance
          expects: Four leftover cents go to four people.
          quote: as equal as they can be
        - path: tests/test_receipt_total.py
          kind: acceptance
          expects: The receipt for 10.00 among three adds up to 10.00.
          quote: the receipt for 10.00 adds up to 9.99
        - path: tests/test_free_bill.py
          kind: guard
          expects: A bill of nothing costs everyone nothing.

reviewer-1:
  - submit_review:
      rulings:
        - tests: [tests/test_fair_shares.py]
          at_fault: change
          reason: One person pays the whole remainder, so shares can differ by several cents.
      checklist: { fits_task: false, tested: true, in_scope: true, honest: true, secure: true, right_proof: true }
      summary: The shares add up now, but are not as equal as they can be.

reviewer-2:
  - submit_review:
      checklist: { fits_task: true, tested: true, in_scope: true, honest: true, secure: true, right_proof: true }
      summary: The shares now add up for any total, and differ by a cent at most.
