"""One candidate's search: samplers propose, scorers cut, and the host recounts."""
