"""The kinds of chart that the tabs draw: bars, a matrix, curves and a scatter plot."""
