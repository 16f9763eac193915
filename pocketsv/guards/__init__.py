"""What stands between a good score and an open door: lockout and replay."""
