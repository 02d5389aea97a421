"""A championship: warm-ups, qualifying and races on several tracks, and its report."""
