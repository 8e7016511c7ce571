# MLPerf's DLRM-DCNv2 on multi-hot Criteo. Sizes are from AI-Hypercomputer/tpu-recipes, training/v5p/DLRM-V2-Tensorflow.
# All 26 tables have one width, so they are one tie, judged by its neediest member: cat_20.
features:
  cat_0: {n: 40_000_000, k: 3, d: 128, tie: dlrm}
  cat_1: {n: 39_060, k: 2, d: 128, tie: dlrm}
  cat_2: {n: 17_295, k: 1, d: 128, tie: dlrm}
  cat_3: {n: 7_424, k: 2, d: 128, tie: dlrm}
  cat_4: {n: 20_265, k: 6, d: 128, tie: dlrm}
  cat_5: {n: 3, k: 1, d: 128, tie: dlrm}
  cat_6: {n: 7_122, k: 1, d: 128, tie: dlrm}
  cat_7: {n: 1_543, k: 1, d: 128, tie: dlrm}
  cat_8: {n: 63, k: 1, d: 128, tie: dlrm}
  cat_9: {n: 40_000_000, k: 7, d: 128, tie: dlrm}
  cat_10: {n: 3_067_956, k: 3, d: 128, tie: dlrm}
  cat_11: {n: 405_282, k: 8, d: 128, tie: dlrm}
  cat_12: {n: 10, k: 1, d: 128, tie: dlrm}
  cat_13: {n: 2_209, k: 6, d: 128, tie: dlrm}
  cat_14: {n: 11_938, k: 9, d: 128, tie: dlrm}
  cat_15: {n: 155, k: 5, d: 128, tie: dlrm}
  cat_16: {n: 4, k: 1, d: 128, tie: dlrm}
  cat_17: {n: 976, k: 1, d: 128, tie: dlrm}
  cat_18: {n: 14, k: 1, d: 128, tie: dlrm}
  cat_19: {n: 40_000_000, k: 12, d: 128, tie: dlrm}
  cat_20: {n: 40_000_000, k: 100, d: 128, tie: dlrm}
  cat_21: {n: 40_000_000, k: 27, d: 128, tie: dlrm}
  cat_22: {n: 590_152, k: 10, d: 128, tie: dlrm}
  cat_23: {n: 12_973, k: 3, d: 128, tie: dlrm}
  cat_24: {n: 108, k: 1, d: 128, tie: dlrm}
  cat_25: {n: 36, k: 1, d: 128, tie: dlrm}
