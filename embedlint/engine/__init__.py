"""Rules as data: facts about a model, conditions over them, and the findings and fixes that result."""
