"""Seeded junk for all that tenor parses itself:  python -m tests.fuzz [--scale N] [--seed N]"""
