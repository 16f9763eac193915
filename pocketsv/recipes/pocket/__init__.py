"""The default recipe. Nothing outside this folder knows what its frames hold.

`password.py` reads top to bottom as one verification, and `model.bin` holds every learned number.
"""
