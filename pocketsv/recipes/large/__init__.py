"""`pocket` with one more score feature in the voice ratio: the cosine that CAM++ gives."""
