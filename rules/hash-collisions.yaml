summary: Many of a hashed feature's ids share a row.
severity: note
scope: feature
explanation: |
  With n ids hashed evenly into R rows, 1 - (1 - 1/R)^(n-1) of them are expected to share their row with
  another id. That is often the intended price of a smaller table, so this is only a note.
options:
  max-share: 0.1
cases:
  - when: collision_share > max_share
    at: table.rows
    label: "{table.usable_rows} rows"
    also: {n: "{n} ids"}
    message: >-
      About {min(collision_share, 0.999):percent} of the {n} ids of `{name}` share a row once hashed into {table.usable_rows} rows.
    help: If that is not intended, add rows. Ten rows for each id bring it under 10%.
    badness: collision_share
examples:
  failing:
    - |
      features:
        query: {n: 10M, hashed: true, d: 32, rows: 1M}
  passing:
    - |
      features:
        query: {n: 50k, hashed: true, d: 32, rows: 1M}
    - "embedlint: {rules: {hash-collisions: {max-share: 1}}}\nfeatures: {a: {n: 2, hashed: true, d: 1, rows: 1}}"
