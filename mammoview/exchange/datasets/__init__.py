"""Public data sets in the layout that their publishers use. Each module recognises a folder and lists its masses."""
