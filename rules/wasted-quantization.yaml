summary: A narrow type saves no memory.
severity: warning
explanation: |
  Each quantised row also stores a scale and a bias, and some backends pad rows. In a short row those can
  outweigh the saving: FBGEMM's GPU inference gives an int8 row of d=16 the same 32 bytes as fp16.
when: known(backend)
cases:
  - when: row_bytes >= wider_row_bytes
    at: s
    label: "{row_bytes} bytes a row"
    also: {d: "d={d:plain}"}
    message: >-
      In {dtype}, a row of `{name}` takes {row_bytes} bytes on {backend} with its scale, bias and padding,
      and in {wider_dtype} it takes {wider_row_bytes}.
    help: Store it as {wider_dtype}, which is more precise and no larger.
examples:
  failing:
    - |
      embedlint: {backend: fbgemm-inference}
      features:
        item: {n: 1M, d: 16, s: int8}
  passing:
    - |
      embedlint: {backend: fbgemm-inference}
      features:
        item: {n: 1M, d: 64, s: int8}
