# A shop's ranking model, with one fault of each main kind. recommender-fixed.yaml is the same model, repaired.
features:
  user_id: {n: 20M, table: users}
  item_id: {n: 1M, table: items}
  clicks: {n: 1M, k: 100, table: items}
  brand: {n: 12_000, table: brands}
  title_words: {n: 50k, max_k: 12, repeats: true, table: words}
  query: {n: 30M, hashed: true, table: queries}
  shop: {n: 80k, table: shops}
  seller: {n: 300k, table: sellers}

tables:
  users: {d: 256}
  items: {d: 42}
  brands: {d: 32, rows: 12_000, reserved: 1}
  words: {d: 48, padding_idx: 50k}
  queries: {d: 32, rows: 4M}
  shops: {d: 32, tie: fm}
  sellers: {d: 48, tie: fm}
  coupons: {d: 16, rows: 5_000}
