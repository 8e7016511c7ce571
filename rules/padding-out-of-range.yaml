summary: A padding or special token's id is outside the table.
severity: error
explanation: |
  `padding_idx` must be at least -rows and less than rows, or PyTorch refuses to build the table.
  The usual slip is to pad with the id n in a table of n rows. A special token's id must be a row too.
cases:
  - when: not -rows <= padding_idx < rows
    at: padding_idx
    label: outside the table
    also: {rows: "{rows} rows"}
    message: "`{name}` has rows 0 to {rows - 1}, so its padding index {padding_idx} is outside it."
    help:
      - when: padding_idx == rows
        text: To pad with an id of its own, give the table one more row ({rows + 1:plain}).
      - when: padding_idx != rows
        text: Use an index from {-rows:plain} to {rows - 1:plain}.
  - when: known(stray_token)
    at: stray_token_id
    label: outside the table
    also: {rows: "{rows} rows"}
    message: "`{name}` has rows 0 to {rows - 1}, so its `{stray_token}` {stray_token_id} is outside it."
    help: If the token was added to the tokenizer, resize the table to match.
examples:
  failing:
    - |
      features:
        word: {n: 1000, d: 32, padding_idx: 1000}
    - "features: {a: {n: 1000, d: 32, padding_idx: -1001}}"
  passing:
    - |
      features:
        word: {n: 1000, d: 32, reserved: 1, padding_idx: 1000}
    - "features: {a: {n: 1000, d: 32, padding_idx: -1000}}"
