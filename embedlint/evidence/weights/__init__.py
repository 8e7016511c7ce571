"""Trained weights: files to streamed matrices (`formats`), and matrices to measurements (`measure`)."""
