"""The track studio's rules, storage and jobs: owners, votes and generations. No HTTP."""
