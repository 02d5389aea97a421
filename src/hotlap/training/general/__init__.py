"""The method `general`: one dense network for every track, alone and in traffic."""
