"""Net files, ours and other tools'. `registry` is the way in."""
