"""Measurements of real data and trained weights. numpy, scipy and the data engines load here, on use."""
