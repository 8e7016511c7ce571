summary: A table cannot tell all of its lookups apart.
severity: error
verdict: under
explanation: |
  A lookup of k of n ids carries log2 C(n, k) bits, and a vector holds d x s. When it holds fewer, some
  different lookups must get the same vector, however the model is trained.

  The bound counts every possible lookup. If real lookups are far more alike than that, run
  `embedlint profile --write`: where their measured entropy fits, this becomes a note.
  If the loss is intended, suppress the finding and say why.
let:
  bag: neediest
  new_d: round_up(floor, d_step)
  new_s: ceil(entropy / d)
  just_over: "'just over ' if entropy < capacity + 0.05 else ''"
when: d < floor and neediest.attainable
cases:
  - when: estimate_fits
    severity: note
    at: d
    also: {neediest.k: ""}
    message: >-
      `{name}` holds {capacity} bits. A `{bag.name}` lookup could carry {entropy},
      but those in the measured data carry about {bag.estimated_bits}, which fits.
    badness: &shortfall entropy / capacity

  - when: bag.row_decides
    at: d
    label: a stored row holds {capacity} bits
    also: {neediest.n: "one id carries {entropy} bits"}
    message: >-
      A row of `{name}` holds {capacity} bits (d={d:plain} x {s}), but one of the {bag.ids} ids of `{bag.name}`
      carries {just_over}{entropy}, so different ids must share a row's value, however wide the output.
    help:
      - &raise-d Raise d to {new_d:plain} or more.
      - &adds That adds {bytes_at_floor - bytes:bytes}.
      - &raise-s
        when: new_s <= 32 and (bag.row_decides or bag.element_bits == s)
        text: Or keep d and store {max(2 ** ceil(log2(new_s)), 4)}-bit elements, which adds about {bytes * (max(2 ** ceil(log2(new_s)), 4) - s) / s:bytes}.
      - &tied
        when: tie.table_count > 1
        text: The {tie.table_count} tables tied as `{tie.name}` must all be widened together.
    fix: &fix {d: "round_up(max(tie.floor, tie.widest_d), tie.d_step)"}
    badness: *shortfall

  - when: bag.k == 1 and bag.t == 0
    at: d
    label: holds {capacity} bits
    also: {neediest.n: "carries {entropy} bits"}
    message: &message >-
      `{name}` holds {capacity} bits (d={d:plain} x {bag.element_bits}), but a `{bag.name}` lookup
      ({'up to ' if bag.at_most else ''}{bag.k} of {bag.ids} {'ids' if known(bag.n) else 'hashed rows'}{', weighted' if bag.t > 0 else ''})
      carries {just_over}{entropy}, so different lookups must share a vector.
    help: [*raise-d, *adds, *raise-s, *tied]
    fix: *fix
    badness: *shortfall

  - when: "true"
    at: d
    label: holds {capacity} bits, {max(entropy - capacity, 0.1)} too few
    also: {neediest.k: "carries {entropy} bits"}
    message: *message
    help:
      - when: s < 32 and bag.is_bag and not has_output_type
        text: "If lookups are summed in a wider type than the stored {s} bits, say so with `output: fp32`, and the bag is judged on that."
      - when: bag.largest_k >= 1
        text: Raise d to {new_d:plain} or more, or lower k to {bag.largest_k:plain}.
      - when: bag.largest_k < 1
        text: *raise-d
      - At d={new_d:plain} the table grows by {bytes_at_floor - bytes:bytes}.
      - *raise-s
      - *tied
    fix: *fix
    badness: *shortfall
examples:
  failing:
    - |
      features:
        clicks: {n: 1M, k: 100, table: items}
      tables:
        items: {d: 45}
    - "features: {a: {n: 257, d: 1, s: 8}}"
    - "features: {a: {n: 1M, k: 2, d: 2, s: int8, output: fp32}}"
  passing:
    - |
      features:
        clicks: {n: 1M, k: 100, table: items}
      tables:
        items: {d: 46}
    - "features: {a: {n: 256, d: 1, s: 8}}"
    - "features: {wide: {n: 1M, k: 100, d: 1, role: linear}}"
