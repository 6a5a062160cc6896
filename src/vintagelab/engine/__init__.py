"""The cache, its keys, and the workers that fill it. Nothing here knows of loans."""
