"""What to change in a job. The model prices every answer."""
