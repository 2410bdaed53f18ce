verification_commands:
  - npm test
token_profile: budget
budget_ceiling: 2.5
git: {isolation: none}
models:
  planning: large
