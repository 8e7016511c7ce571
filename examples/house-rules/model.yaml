features:
  user: {n: 50M, d: 64}
  item: {n: 2M, k: 20, d: 48}
