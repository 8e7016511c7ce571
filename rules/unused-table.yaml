summary: No feature reads a table.
severity: warning
explanation: |
  The table takes memory and learns nothing, or a feature that should read it reads another.
  With no feature, the bound has nothing to hold it against.
cases:
  - when: feature_count == 0
    message: No feature reads `{name}`.
    help:
      - It takes {bytes:bytes}.
      - "Give a feature `table: {name}`, or delete the table."
examples:
  failing:
    - |
      features:
        user: {n: 1M, d: 64}
      tables:
        items: {d: 64, rows: 1M}
  passing:
    - |
      features:
        user: {n: 1M, d: 64}
