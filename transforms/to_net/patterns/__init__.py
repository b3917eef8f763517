"""The patterns of Requeno, Gascón and Merseguer (2018), each in the file that bears its number.

In the sketches, (x) is a place, |x| an immediate transition and [x] a timed one. `-n->` is an
arc of weight n, `<->` a test that leaves its tokens, and `-o` an inhibitor arc.
"""
