# The worked examples in sections 3.1 to 3.3 of Naumov, arXiv:1901.02103. All three fit.
features:
  one_item: {n: 20M, d: 1}
  many_items: {n: 20M, k: 100, d: 64}
  weighted_items: {n: 20M, k: 100, t: 16, d: 128}
