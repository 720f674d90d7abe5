# What a command in a project's CI is for. Each value is a regular expression, and the first that matches decides.

# By the program that does the work, with its arguments.
tools:
  migrate: '^(prisma (migrate deploy|db push)|knex migrate:latest|sequelize(-cli)? db:migrate|drizzle-kit (migrate|push)|alembic upgrade|(artisan|manage\.py) migrate|console doctrine:migrations:migrate|typeorm\S* .*migration:run)(?![\w:])'
  prepare: '^(psql|createdb|mysql|mariadb|prisma db seed|knex seed:run|artisan db:seed|console doctrine:(database|schema):create)( |$)'
  build: '^(prisma generate|svelte-kit sync|nuxi prepare|go build|(vite|next|nuxt|astro) build|tsc (-b|--build)|tsup|unbuild)( |$)'
  test: '^(vitest|jest|mocha|ava|tap|uvu|borp|pytest|unittest|phpunit|pest|paratest|(go|bun|artisan|manage\.py) test|(node|tsx) .*--test)( |$)'
  lint: '^(eslint|biome (ci|check|lint)|oxlint|oxfmt|prettier|stylelint|standard|xo|knip|tsc|tsgo|vue-tsc|svelte-check|tsd|ruff|flake8|pylint|mypy|pyright|black|isort|phpstan|psalm|pint|phpcs|php-cs-fixer|go vet)( |$)'

# By the name of a script or of a make target.
scripts:
  migrate: '^(?!.*(create|generate|make|new|down|undo|rollback|revert|reset|fresh|dev|prod))(.*[:_-])?(migrat(e|ions?)|db:push)\b'
  prepare: '^(db[:_-](create|setup|init|seed)|seed|(setup|create|init)[:_-]?db)\b'
  lint: 'lint|type-?check|(^|[:_-])(types?|tsc|typescript|check|format|fmt|prettier|style|analy[sz]e|phpstan|psalm|mypy|vet|knip|cs)($|[:_-])'
  build: '^(ci[:_-])?(build|compile|bundle|codegen|generate)($|[:_-])|:generate$'
  test: '(^|[:_-])(tests?|unit|spec|cov|cover|coverage|pest|phpunit|pytest|vitest|jest)($|[:_-])'
