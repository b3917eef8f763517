"""The Tez profile: its stereotypes and tags, and VSL, the language of their values."""
