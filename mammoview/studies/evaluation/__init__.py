"""How well a library answers its own patients when they are held out, and the two papers reproduced on it."""
