description: PHP 8.4, its usual extensions and Composer
packages:
  [composer, php8.4-cli, php8.4-apcu, php8.4-bcmath, php8.4-bz2, php8.4-curl, php8.4-dba, php8.4-enchant,
   php8.4-excimer, php8.4-gd, php8.4-gmp, php8.4-igbinary, php8.4-imagick, php8.4-intl, php8.4-ldap, php8.4-mbstring,
   php8.4-mongodb, php8.4-msgpack, php8.4-mysql, php8.4-odbc, php8.4-opcache, php8.4-pcov, php8.4-pgsql,
   php8.4-pspell, php8.4-readline, php8.4-redis, php8.4-snmp, php8.4-soap, php8.4-sqlite3, php8.4-tidy, php8.4-xml,
   php8.4-zip]
# Packagist has only the index. The archives come from GitHub's API, which redirects to its download host.
hosts:
  - repo.packagist.org
  - packagist.org
  - GET api.github.com/repos/*/*/zipball/*
  - GET api.github.com/repositories/*/zipball/* # where a renamed repository redirects
  - codeload.github.com
  - GET fonts.bunny.net # the Vite build of Laravel's starter kits downloads its fonts
env:
  COMPOSER_NO_INTERACTION: "1"
  # Composer would kill a script after 300 s. The runner has its own limits.
  COMPOSER_PROCESS_TIMEOUT: "0"
steps:
  # Composer's scripts boot Laravel, so .env comes first.
  - { name: laravel-env, order: 30 }
  - { name: laravel-tests, order: 35 }
  - name: composer
    order: 50
    cache:
      folders: [.cache/composer, .composer/cache]
      inputs: [composer.json, composer.lock, auth.json]
  # The build needs node_modules, and some Vite plugins call artisan.
  - { name: laravel-assets, order: 65 }
