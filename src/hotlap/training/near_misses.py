"""What a near miss on the simulator costs, since in TORCS it may be a crash."""

# A car's line in TORCS is a little different, so cars train wider than they are.
WALL_MARGIN_M = 0.25
# In seconds.
PER_OVERRUN_M2_S = 2.0
PER_METRE_SCRAPED = 3.0
PER_SKIMMED_M2_S = 4000.0
