"""AutoMIL: a committee, and a decision that allows for size, rate, imbalance and a change of scene."""
