"""The rows of one run: split, weighed, and prepared for each map."""
