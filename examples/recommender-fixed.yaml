# recommender.yaml, repaired.
features:
  user_id: {n: 20M, table: users}
  item_id: {n: 1M, table: items}
  clicks: {n: 1M, k: 100, table: items}
  brand: {n: 12_000, table: brands}
  title_words: {n: 50k, max_k: 12, repeats: true, table: words}
  # embedlint: ignore[hash-collisions] most queries are seen once, and may share a row
  query: {n: 30M, hashed: true, table: queries}
  shop: {n: 80k, table: shops}
  seller: {n: 300k, table: sellers}

tables:
  # embedlint: ignore[over-provisioned] stays until `embedlint inspect` has measured the trained table
  users: {d: 256}
  items: {d: 64}
  brands: {d: 32, rows: 12_001, reserved: 1}
  words: {d: 48, reserved: 1, padding_idx: 50k}
  queries: {d: 32, rows: 4M}
  shops: {d: 48, tie: fm}
  sellers: {d: 48, tie: fm}
