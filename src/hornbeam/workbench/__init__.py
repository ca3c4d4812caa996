"""Building a tree by hand in the browser. `state.py` holds the work, and `server.py` only exposes it."""
