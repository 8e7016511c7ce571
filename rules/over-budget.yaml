summary: The tables need more memory than the budget.
severity: error
scope: model
explanation: |
  Counts each table's weights and, when an `optimizer` is set, its dense gradient and optimizer state, as the
  `backend` really allocates them. Activations and the rest of the network come on top.
  Tables of unknown size are left out, so the total is a lower bound. It runs only when `budget` is set.
when: known(budget)
cases:
  - when: training_bytes > budget
    at: budget
    label: "{training_bytes - budget:bytes} over budget"
    also: {largest.d: "the largest table: {largest.training_bytes:bytes}"}
    message: >-
      The tables need {'at least ' if unsized_tables > 0 else ''}{training_bytes:bytes}, which is {training_bytes - budget:bytes} over
      the budget of {budget:bytes}. The largest: {largest_tables}.
    help:
      - when: training_bytes > bytes
        text: Weights take {bytes:bytes}, and training with {optimizer} adds {training_bytes - bytes:bytes}.
      - when: training_bytes - bytes > bytes / 2
        text: Sparse gradients or a row-wise optimizer (rowwise_adagrad) need far less.
      - Hash or prune rare ids to drop rows, or shard the tables and raise the budget.
    badness: training_bytes - budget
examples:
  failing:
    - |
      embedlint: {backend: torch, optimizer: adam, budget: 6GiB}
      features:
        item: {n: 2**22, k: 26, d: 128}
  passing:
    - |
      embedlint: {backend: torch, optimizer: adam, budget: 8GiB}
      features:
        item: {n: 2**22, k: 26, d: 128}
