"""From a request to what is solved: `Request`, then `Setup`, then with its values a `Case`."""
