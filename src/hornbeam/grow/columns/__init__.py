"""The forms in which growth holds the columns: sorted, or coded for histograms."""
