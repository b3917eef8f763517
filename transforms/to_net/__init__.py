"""From a `Job` to its `Net`, pattern by pattern. `assembly` is the way in."""
