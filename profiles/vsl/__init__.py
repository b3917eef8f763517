"""The meaning of VSL, MARTE's Value Specification Language: variables and qualified values."""
