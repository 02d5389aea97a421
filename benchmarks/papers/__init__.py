"""The papers' studies, beside the papers' own figures."""
