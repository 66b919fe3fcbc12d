"""Which bags stand as examples. A bag is given as its windows' rows of a manifest."""

import pandas as pd


def examples_of_both_classes(windows: pd.DataFrame) -> list[pd.DataFrame]:
    """Up to two pairs of a negative and a positive bag."""
    pairs = zip(example_bags(windows, label=0), example_bags(windows, label=1), strict=False)
    return [bag for pair in pairs for bag in pair]


def example_bags(windows: pd.DataFrame, label: int, count: int = 2) -> list[pd.DataFrame]:
    """From different sequences where there are several, and with about as many positive windows as negative ones."""
    bags = [bag for _, bag in windows[windows.bag_label == label].groupby("bag_id")]
    bags.sort(key=lambda bag: abs(bag.instance_label.mean() - 0.5))
    best_of_sequence: dict[str, pd.DataFrame] = {}
    others = []
    for bag in bags:
        sequence = bag.sequence.iloc[0]
        if sequence in best_of_sequence:
            others.append(bag)
        else:
            best_of_sequence[sequence] = bag
    best = [best_of_sequence[sequence] for sequence in sorted(best_of_sequence)]
    return [*best, *others][:count]
