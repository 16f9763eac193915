"""From samples to integer frames."""
