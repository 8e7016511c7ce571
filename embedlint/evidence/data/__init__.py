"""Measures the lookups in a data set. The data engines load when one is opened, not on import."""
