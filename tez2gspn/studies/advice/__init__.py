"""What to change in a job, and why two of its runs differ. The model prices every answer."""
