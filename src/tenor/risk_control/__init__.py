"""Behind `tenor.calibrate`: thresholds for deferral that come with a guarantee."""
