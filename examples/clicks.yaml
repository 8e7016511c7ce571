features:
  clicks: {n: 1M, k: 100, table: items}
tables:
  items: {d: 42, s: 32}
