"""From the history log of a real run to a model: a neutral record, then a fit, then a sketch.

Logs hold passwords, SQL and names of people and hosts. Only numbers, ids, vertex names and the
settings of an allow-list get past `readers`, and no message quotes a record.
"""
