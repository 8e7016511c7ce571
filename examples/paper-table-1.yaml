# Table 1 of Naumov, arXiv:1901.02103, with the widths that it prints for s=32.
# Its entropies for k > 1 are too low, so most of these widths fall short. docs/bound.md has both sets of figures.
features:
  1M_k1: {n: 1M, k: 1, d: 1}
  10M_k1: {n: 10M, k: 1, d: 1}
  100M_k1: {n: 100M, k: 1, d: 1}
  1M_k10: {n: 1M, k: 10, d: 6}
  10M_k10: {n: 10M, k: 10, d: 7}
  100M_k10: {n: 100M, k: 10, d: 8}
  1M_k100: {n: 1M, k: 100, d: 42}
  10M_k100: {n: 10M, k: 100, d: 52}
  100M_k100: {n: 100M, k: 100, d: 63}
  1M_k1000: {n: 1M, k: 1000, d: 312}
  10M_k1000: {n: 10M, k: 1000, d: 416}
  100M_k1000: {n: 100M, k: 1000, d: 519}
