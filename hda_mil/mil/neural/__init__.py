"""torchmil's models as bag estimators. `adapter` and `learners` import PyTorch only when they fit or score."""
