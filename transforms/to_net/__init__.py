"""From a `Job` to its `Net`, pattern by pattern. `job.to_net` is the way in."""
