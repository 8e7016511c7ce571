"""A whole run: settings, the files to check, the baseline, and fixing."""
