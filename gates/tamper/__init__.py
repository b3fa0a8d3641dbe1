"""The tamper gate: does the change make the tests check less?"""
