"""What changed in tables, bytes and findings between a git revision and the work tree."""
