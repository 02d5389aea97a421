"""Policies at work on engines: scenarios, batches, `evaluate`, results and replays."""
