"""Exit statuses. Only what was done, or accepted, gives 0."""

COULD_NOT_RUN = 2
