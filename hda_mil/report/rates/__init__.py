"""The report of a study of the rate of positives. The modules one level up know nothing of rates."""
