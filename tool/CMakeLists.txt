# The loft command.
