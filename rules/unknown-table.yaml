summary: A feature or table names something that is not declared.
severity: error
scope: feature
explanation: |
  A feature reads the table that its `table` key names, else a table that lists it, else the table
  of its own name. With none of those its lookups cannot be checked.
cases:
  - when: known(missing_table)
    at: missing_table
    label: no such table
    message: "`{name}` reads a table `{missing_table}`, which is not declared."
    help:
      - Did you mean `{nearest_name}`?
      - Declare it under `tables`, name another with `table`, or give the feature a `d` of its own.
  - when: undeclared
    label: no such feature
    message: "`{table.name}` lists a feature `{name}`, which is not declared."
    help:
      - Did you mean `{nearest_name}`?
      - Declare it under `features`, or take it off the list.
examples:
  failing:
    - |
      features:
        clicks: {n: 1M, table: item}
      tables:
        items: {d: 64}
    - "tables: {items: {d: 64, features: [clicks]}}"
  passing:
    - |
      features:
        clicks: {n: 1M, table: items}
      tables:
        items: {d: 64}
