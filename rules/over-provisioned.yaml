summary: A table is far wider than its ids need.
severity: warning
scope: tie
verdict: over
explanation: |
  Three grounds, in this order:

  1. The trained weights hold 99.9% of their variance in at most half of d.
  2. d is greater than the number of rows. R rows span at most R dimensions. Too few rows are no such ground.
  3. The table holds more than `max-headroom` times the bits that its lookups carry.

  Only the first two give a narrower width. The floor is no recommendation: it calls d=1 enough for
  any single id, and in our measurements d=1 lost 51% and 94% of ranking quality. So the third
  only asks you to measure. A high trained rank proves nothing, since leftover initial noise looks the same.
  Serve in 16 bits if you like, but do not train in them: one Adam step on an fp16 `nn.Embedding`
  made 998 of 1,000 rows non-finite.

  The median public single-id table has a headroom of 81x. 128x flags 170 of 463 such tables, and 7 of
  those reach 16 MiB. Below `min-size` the finding is a note. Tied tables are judged together by their
  neediest member. A table with a `role` is never flagged.
options:
  max-headroom: 128
  min-size: 16MiB
let:
  spanned_d: round_up(max(rows, min_d), d_step)
  ranked_d: round_up(max(rank, floor) if known(floor) else rank, d_step)
  tied: "' and the tables tied to it' if table_count > 1 else ''"
when: not has_role and not (known(neediest.entropy) and neediest.entropy == 0)
note-when: not known(bytes) or bytes < min_size
cases:
  - when: rank <= d / 2 and ranked_d < d
    at: neediest.d
    label: trained rank {rank}
    message: >-
      The trained weights of `{neediest.name}`{tied} use {rank} of {d} dimensions:
      that many hold 99.9% of their variance.
    help:
      - &standing The headroom is {headroom:times} over a floor of d={min_d:plain}, in {bytes:bytes}.
      - Try d={ranked_d:plain}, and validate the retrained model before you keep it.
      - That saves about {bytes * (d - ranked_d) / d:bytes}.
    fix: {d: ranked_d}
    badness: &size bytes if known(bytes) else d

  - when: d > spanned_d and not lacks_rows
    at: neediest.d
    label: only {rows} rows
    message: >-
      `{neediest.name}`{tied} {'have' if table_count > 1 else 'has'} d={d:plain} but {'at most ' if table_count > 1 else 'only '}{rows} rows,
      which cannot span more than {rows} dimensions.
    help:
      - *standing
      - d={spanned_d:plain} can express all the same distances, if the layers that read it can take that width.
    fix: {d: spanned_d}
    badness: *size

  - when: headroom > max_headroom
    at: neediest.d
    label: holds {neediest.capacity} bits
    also: {neediest.neediest.n: "carries {neediest.entropy} bits"}
    message: >-
      `{neediest.name}`{tied} {'hold at least' if table_count > 1 else 'holds'} {headroom:times} the bits that a lookup
      carries ({neediest.capacity} for {neediest.entropy}).
    help:
      - "{'They take' if table_count > 1 else 'It takes'} {bytes:bytes}."
      - The floor is d={min_d:plain}, which is a limit and no width to use.
      - To learn whether the width is used, run `embedlint inspect` on the trained weights.
      - when: bytes_in_16_bits < bytes
        text: For serving, a 16-bit copy saves {bytes - bytes_in_16_bits:bytes}; keep training in the type that you have.
    badness: *size
examples:
  failing:
    - |
      features:
        user: {n: 1M, d: 256}
    - "features: {weekday: {n: 7, d: 8}}"
    - "features: {a: {n: 65536, d: 65}}"
    - model: "features: {a: {n: 1M, d: 64}}"
      evidence: {tables: {a: {rows: 1000000, d: 64, rank: 32}}}
  passing:
    - |
      features:
        user: {n: 5M, d: 64}
    - "features: {weekday: {n: 7, d: 7}}"
    - "features: {mistyped: {n: 1M, rows: 10, d: 64}}"
    - "features: {a: {n: 65536, d: 64}}"
    - "features: {constant: {n: 1, d: 64}}"
    - "features: {tokens: {n: 50k, d: 4096, role: backbone}}"
    - model: "features: {a: {n: 1M, d: 64}}"
      evidence: {tables: {a: {rows: 1000000, d: 64, rank: 33}}}
