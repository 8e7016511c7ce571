summary: Some ids have no row.
severity: error
explanation: |
  ## What it does
  Compares a table's rows with the ids that reach it. Ids run from 0 to n-1, and rows that are reserved for padding or unseen
  ids come on top. Where the data decides both numbers, it reports only what is wrong for any data, such as ids that count
  from 1 in a table of `len(vocab)` rows.

  In Python it follows ids from vocabularies, tokenizers, lookup layers, columns, `randint` and `arange`. It is an error if
  they are seen to reach the table, and a warning if the rows merely come from the same source. It also warns when the rows
  and the width look swapped.

  With transformers, it also reports tokens that are added to a tokenizer with no `resize_token_embeddings` after them, and
  sequences that are longer than a learned table of positions.

  ## Why is this bad?
  An id past the last row crashes the lookup, or on some backends silently reads zeros or row 0. The last id is often a rare
  one, so this can happen late in training, or only in production.

  ## How to fix it
  Give the table enough rows, or map or hash the ids into the rows that it has.
let:
  needed: tallest.rows_needed
  shortfall: needed - rows
cases:
  - when: looks_swapped
    severity: warning
    at: rows
    label: this is the number of rows
    also: {d: this is the width}
    message: >-
      The arguments of `{name}` look swapped: it has {rows} rows, each {d} wide, so any id of {rows} or more
      goes past the last row.
    help: Pass the number of ids first and the width second, or name both arguments.

  - when: needed > rows
    at: rows
    label: "{shortfall} too few"
    also: {tallest.n: "the ids need {needed} rows"}
    message: >-
      `{name}` has {rows} {rows:row|rows}, but the ids of `{tallest.name}` need {needed}, so a lookup can go past the last row.
    help:
      - when: reserved > 0
        text: That count includes {reserved} reserved {reserved:row|rows}.
      - Raise `{rows:key}` to {needed:plain} or more.
      - when: pretrained
        text: Its saved weights must grow too. With transformers, call `resize_token_embeddings` and save the model again.
      - when: native and not tallest.hashed
        text: "If ids are hashed into the rows, say so with `hashed: true`."
    fix: {rows: rows if tallest.hashed else needed}
    badness: shortfall

  - scope: feature
    # Where a recorded run has met the same fault, that is reported instead.
    when: >-
      largest_id >= table.rows and not table.looks_swapped
      and not (known(table.recorded_max_id) and table.recorded_rows == table.rows and table.recorded_max_id >= table.rows)
    at: table.rows
    label: rows 0 to {table.rows - 1}
    also: {largest_id: "these ids reach {largest_id}"}
    message: >-
      `{table.name}` has {table.rows} {table.rows:row|rows}, counted from 0, but its ids reach {largest_id},
      because {largest_id_reason}. That lookup goes past the last row.
    help: Give the table at least {largest_id + 1:plain} rows, or keep the ids below its number of rows.
    badness: largest_id + 1 - table.rows

  - scope: feature
    when: measured_rows > table.rows
    at: table.rows
    label: "{table.rows} rows"
    also: {name: measured}
    message: >-
      `{table.name}` has {table.rows} {table.rows:row|rows}, but the largest id in the measured data of `{name}`
      needs {measured_rows}, so its lookup goes past the last row.
    help: Raise `{table.rows:key}` to {measured_rows:plain} or more, or map the ids to a dense range.
    fix: {rows: measured_rows}
    badness: measured_rows - table.rows

  - scope: feature
    when: measured_negative and known(table)
    message: The measured data of `{name}` holds negative ids, for which `{table.name}` has no row.
    help: If they mark padding or a missing value, map them to a reserved row before the lookup, and measure again.

  - when: known(added_token)
    at: added_token
    label: no row is added for this
    also: {name: the table gets its rows here}
    message: >-
      This adds {added_token} to the tokenizer, but `{name}` gets no row for it, so looking up the new id will go past the last row.
    help:
      - Call `model.resize_token_embeddings(len(tokenizer))` after the tokens are added, or reuse a token that the tokenizer has.
      - Size tables by `len(tokenizer)`, since `tokenizer.vocab_size` leaves out added tokens.

  - when: sequence_length + reserved > rows
    at: sequence_length
    label: "{sequence_length} positions"
    also: {rows: "room for {usable_rows} positions"}
    message: >-
      `{name}` has rows for {usable_rows} positions, but the model is fed a sequence of {sequence_length} tokens,
      so the lookup will go past the last row.
    help:
      - when: reserved > 0
        text: Its first {reserved} of {rows} rows come before position 0.
      - Cut the sequences to {usable_rows:plain} tokens, with `truncation=True`.
      - when: not pretrained
        text: Or raise `{rows:key}` by {sequence_length - usable_rows:plain}.

  - when: recorded_max_id >= rows
    at: rows
    label: "{rows} {rows:row|rows}, for ids 0 to {rows - 1}"
    message: >-
      `{name}` has {rows} {rows:row|rows}, but a recorded run asked it for id {recorded_max_id:plain},
      so that lookup goes past the last row.
    help:
      - Its ids reach {tallest.largest_id}, because {tallest.largest_id_reason}.
      - Give the table at least {recorded_max_id + 1:plain} rows, or map the ids to a dense range.
      - Then run `embedlint record` again.
    badness: recorded_max_id + 1 - rows

  - when: recorded_min_id < 0
    message: A recorded run asked `{name}` for id {recorded_min_id:plain}, and a negative id has no row.
    help: If it marks padding or a missing value, map it to a reserved row before the lookup, and run `embedlint record` again.
examples:
  failing:
    - file: model.py
      model: |
        from torch import nn

        words = sorted(set(open("corpus.txt").read().split()))
        vocab = {word: i for i, word in enumerate(words, 1)}
        table = nn.Embedding(len(vocab), 32)
    - file: model.py
      model: |
        from torch import nn

        vocab_size = 30_000
        table = nn.Embedding(48, vocab_size)
    - |
      features:
        film: {n: 672}
      tables:
        film: {d: 16, rows: 672, reserved: 1}
    - model: "features: {a: {n: 100, d: 8}}"
      evidence: {features: {a: {samples: 9, max_k: 1, rows_needed: 101, n: 100, t: 0}}}
    - model: "features: {a: {n: 100, d: 8}}"
      evidence: {features: {a: {samples: 9, max_k: 1, negative_ids: true, n: 100, t: 0}}}
    - model: "features: {a: {n: 100, d: 8}}"
      evidence: {recorded: {a: {rows: 100, rows_from: "100", d: 8, min_id: 1, max_id: 100}}}
    - model: "features: {a: {n: 100, d: 8}}"
      evidence: {recorded: {a: {rows: 100, rows_from: "100", d: 8, min_id: -1, max_id: 99}}}
    - file: finetune.py
      model: |
        from transformers import AutoModelForCausalLM, AutoTokenizer
        model = AutoModelForCausalLM.from_pretrained("gpt2")
        tokenizer = AutoTokenizer.from_pretrained("gpt2")
        tokenizer.add_special_tokens({"pad_token": "[PAD]"})
    - file: encode.py
      model: |
        from transformers import AutoModel, AutoTokenizer
        model = AutoModel.from_pretrained("bert-base-uncased")
        tokenizer = AutoTokenizer.from_pretrained("bert-base-uncased")
        model(**tokenizer(texts, padding="max_length", max_length=1024, return_tensors="pt"))
    - file: model.py
      model: |
        import torch
        table = torch.nn.Embedding(100, 8)
        table(torch.randint(1, 101, (64,)))
      evidence: {recorded: {table: {rows: 100, rows_from: "100", d: 8, min_id: 1, max_id: 100}}}
    - file: model.py
      model: |
        import torch
        table = torch.nn.Embedding(100, 8)
        table(torch.randint(1, 101, (64,)))
      evidence: {recorded: {table: {rows: 100, rows_from: "100", d: 8, min_id: 1, max_id: 99}}}
    - file: model.py
      model: |
        import torch
        table = torch.nn.Embedding(100, 8)
        table(torch.randint(1, 101, (64,)))
      evidence: {recorded: {table: {rows: 101, rows_from: "101", d: 8, min_id: 1, max_id: 100}}}
  passing:
    - file: model.py
      model: |
        from torch import nn

        words = sorted(set(open("corpus.txt").read().split()))
        vocab = {word: i for i, word in enumerate(words, 1)}
        table = nn.Embedding(len(vocab) + 1, 32)
    - file: finetune.py
      model: |
        from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel
        tokenizer = AutoTokenizer.from_pretrained("gpt2")
        model = GPT2LMHeadModel(GPT2Config(vocab_size=tokenizer.vocab_size))
        tokenizer.add_special_tokens({"pad_token": "[PAD]"})
        model.resize_token_embeddings(len(tokenizer))
    - model: "features: {a: {n: 100, d: 8}}"
      evidence: {recorded: {a: {rows: 100, rows_from: "100", d: 8, min_id: 0, max_id: 99}}}
    - |
      features:
        film: {n: 672}
      tables:
        film: {d: 16, rows: 673, reserved: 1}
    - "features: {a: {n: 1M, hashed: true, d: 16, rows: 1000}}"
    - model: "features: {a: {n: 100, d: 8}}"
      evidence: {features: {a: {samples: 9, max_k: 1, rows_needed: 100, n: 100, t: 0}}}
