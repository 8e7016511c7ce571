summary: An index or id is too large for the type that carries it.
severity: warning
explanation: |
  Quantisation kernels that count elements in 32 bits fail past 2^31 - 1 of them.
  Ids that pass through a float type are rounded above 2^24 in fp32, 2,048 in fp16 and 256 in bf16,
  so different ids read the same row with no error.
cases:
  - when: quantized and rows * d > 2**31 - 1 and known(bytes)
    at: rows
    label: "{rows * d} elements"
    also: {d: "d={d:plain}"}
    message: "`{name}` is quantised and has {rows * d} elements, more than a 32-bit index reaches (2,147,483,647)."
    help: Quantise and store it in shards of {(2**31 - 1) // d} rows or fewer.
    badness: rows * d
  - scope: feature
    when: n > exact_ids
    at: n
    label: only {exact_ids} ids survive {id_type}
    also: {id_type: "ids are {id_type} here"}
    message: >-
      The {n} ids of `{name}` pass through {id_type}, which rounds integers above {exact_ids - 1},
      so different ids read the same row.
    help: Feed ids as int32 or int64 all the way to the table.
    badness: n
examples:
  failing:
    - |
      features:
        item: {n: 2**24, d: 128, s: int8}
  passing:
    - |
      features:
        item: {n: 16M, d: 128, s: int8}
    - "features: {a: {n: 2147483647, d: 1, s: int8}}"
