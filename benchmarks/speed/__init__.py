"""Speed and memory, as ratios to a baseline in the same run. These need a quiet machine."""
