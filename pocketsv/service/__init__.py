"""`Store` and `Listener`: the engine behind the guards, which every command goes through."""
