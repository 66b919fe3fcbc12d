"""Files of bags, as other programs write them and `export` does: CSV, ARFF, MATLAB, sparse text and torchmil."""
