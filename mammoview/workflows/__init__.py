"""What a user does, written once for the window, the command line and Python."""
