"""The search for a map: designers propose sketches, and the host trains and scores them."""
