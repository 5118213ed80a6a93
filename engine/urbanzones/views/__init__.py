"""Each view's table, colours and caption, with no plotting. The screen and the export both draw these."""
