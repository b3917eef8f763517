"""What we know of Hadoop: its properties, its frameworks, its laws, and its scheduler's files."""
