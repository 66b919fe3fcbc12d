"""The formats that `export` writes. The command line reads this list, so it imports nothing."""

EXPORT_FORMATS = ("csv", "arff", "mat", "torchmil", "crops")
