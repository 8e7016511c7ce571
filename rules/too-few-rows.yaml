summary: Some ids have no row.
severity: error
explanation: |
  Ids run from 0 to n-1, and rows that are reserved for padding or unseen ids come on top.
  An id past the end crashes the lookup, or on some backends is replaced by 0 in silence.
cases:
  - when: tallest.rows_needed > rows
    at: rows
    label: "{tallest.rows_needed - rows} too few"
    also: {tallest.n: "needs {tallest.rows_needed} rows"}
    message: >-
      `{name}` has {rows} rows, but `{tallest.name}` needs {tallest.rows_needed}:
      {tallest.rows_needed - reserved} for its ids and {reserved} reserved.
    help:
      - Raise rows to {tallest.rows_needed:plain} or more.
      - when: not tallest.hashed
        text: "If ids are hashed into the rows, say so with `hashed: true`."
    fix: {rows: "rows if tallest.hashed else tallest.rows_needed"}
    badness: tallest.rows_needed - rows

  - scope: feature
    when: measured_rows > table.rows
    at: table.rows
    label: "{table.rows} rows"
    also: {name: measured}
    message: >-
      `{table.name}` has {table.rows} rows, but the largest id in the measured data of `{name}` needs {measured_rows}.
    help: Make room for {measured_rows:plain} rows, or map the ids to a dense range.
    fix: {rows: measured_rows}
    badness: measured_rows - table.rows

  - scope: feature
    when: measured_negative and known(table)
    message: The measured data of `{name}` holds negative ids, for which `{table.name}` has no row.
    help: If they mark padding or a missing value, map them to a reserved row before the lookup, and profile that data.
examples:
  failing:
    - |
      features:
        film: {n: 672}
      tables:
        film: {d: 16, rows: 672, reserved: 1}
    - model: "features: {a: {n: 100, d: 8}}"
      evidence: {features: {a: {samples: 9, max_k: 1, rows_needed: 101, n: 100, t: 0}}}
    - model: "features: {a: {n: 100, d: 8}}"
      evidence: {features: {a: {samples: 9, max_k: 1, negative_ids: true, n: 100, t: 0}}}
  passing:
    - |
      features:
        film: {n: 672}
      tables:
        film: {d: 16, rows: 673, reserved: 1}
    - "features: {a: {n: 1M, hashed: true, d: 16, rows: 1000}}"
    - model: "features: {a: {n: 100, d: 8}}"
      evidence: {features: {a: {samples: 9, max_k: 1, rows_needed: 100, n: 100, t: 0}}}
