"""The patterns, each in the file that bears its number.

P1 to P10 are those of Requeno, Gascón and Merseguer (2018). P11 to P24 add what YARN and Tez do on
a real cluster. `job.py` and `mix.py` apply them in order.

In the sketches, (x) is a place, |x| an immediate transition and [x] a timed one. `-n->` is an
arc of weight n, `<->` a test that leaves its tokens, and `-o` an inhibitor arc.
"""
