"""Files that ship with the program: the theme, the icon and trained networks."""
