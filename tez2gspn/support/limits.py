"""Bounds on input, well above real use. `docs/limits.md` states them."""

FILE_BYTES = 64 * 2**20
NET_BYTES = 512 * 2**20  # of a net that we wrote, which is many times the size of its model
LOG_BYTES = 16 * 2**30  # unpacked
RECORD_BYTES = 32 * 2**20
CHAIN_BYTES = 2 * 2**30  # of the exact engine
XML_DEPTH = 256  # libxml2 enforces it
VERTICES = 10_000
EDGES = 100_000
PARALLELISM = 10_000_000
LANES = 20_000
WEIGHTS = 1_000  # of one vertex
COPIES = 5_000  # of the jobs of a mix that are submitted again and again
USERS = 100_000
POINTS = 1_000_000
EXPRESSION_LENGTH = 2_000
EXPRESSION_DEPTH = 64
TOKENS = 2**61  # the sum of two still fits a 64-bit integer
MAGNITUDE = 10**18  # of a number, and of its inverse
