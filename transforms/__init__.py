"""From UML to `Job` and back, and from `Job` to `Net` by the patterns P1 to P10."""
