"""The real Home Assistant, driven through its own APIs. tools/try_home_assistant runs it."""
