"""The files that users write, as pydantic models.

Importing pydantic takes longer than all the rest of a check. So `generate` saves the models' core schemas in
compiled.json, `validate` runs those on pydantic_core alone, and other code imports the models only for their types.
"""
