# The usual names of the scripts and make targets that lint a project.
lint:
  - lint
  - typecheck
  - type-check
  - types
  - check-types
  - lint:check
  - types:check
  - format:check
  - analyse
  - analyze
  - phpstan

# By language, the make targets that run its tests.
php: [pest, phpunit]
python: [pytest]
node: [vitest, jest]
