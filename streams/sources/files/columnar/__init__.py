"""A whole alarm log as Polars columns. Each rule for a row is applied once to each distinct value.

Polars is slow to import, so other folders import this one only when they have a log in hand.
"""
