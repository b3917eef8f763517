"""The files of YARN's Capacity Scheduler."""
