version: 1
template: php-8.4
checks:
  - name: php
    run: php tests/php/run.php
    when: ["**/*.php", schema.sql]
    timeout: 2m
  - name: browser
    run: npm test
    when: ["public/**", "templates/**", "tests/browser/**", "package*.json"]
    timeout: 2m
