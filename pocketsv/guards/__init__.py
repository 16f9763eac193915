"""What stands between a good score and an open door: suspension, lockout and replay."""
