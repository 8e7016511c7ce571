features:
  # A document is a weighted bag: its distinct terms, each with a 16-bit TF-IDF score.
  tfidf: {n: 50k, max_k: 200, t: 16}
  # A word is a weighted bag too: the words seen near it, each with an 8-bit count.
  cooccurrence: {n: 50k, max_k: 500, t: 8}
  # word2vec and GloVe look up one word at a time, and keep a vector for each position.
  static: {n: 50k, pooling: none}
  # So does a transformer. Its layers add the context afterwards.
  contextual: {n: 30522, pooling: none}
  # The same lookup as `static`. Only the training differs.
  sentiment: {n: 50k, pooling: none}

tables:
  tfidf: {d: 256}
  cooccurrence: {d: 300}
  # embedlint: ignore[over-provisioned] the width carries meaning; `inspect` judges it after training
  static: {d: 300}
  contextual: {d: 384, role: backbone}
  sentiment: {d: 50}
