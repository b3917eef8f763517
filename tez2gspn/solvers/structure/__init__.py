"""What a net can and cannot do, whatever its times."""
