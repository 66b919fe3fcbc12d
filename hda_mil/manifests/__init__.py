"""A folder of manifests, which stands alone: its index, its files, and the data that it was made from."""
