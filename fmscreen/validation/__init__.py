"""What puts a ranking to the test: hold-out, baselines, real SVMs, and verification."""
