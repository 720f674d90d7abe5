<?php

// Runs every *.test.php in this folder. Each returns its tests by name, and each test gets an empty shelf.
declare(strict_types=1);

use Shelf\Books;
use Shelf\Database;

require __DIR__ . '/../../src/bootstrap.php';

set_error_handler(fn (int $level, string $message) => throw new ErrorException($message, severity: $level));

function assertSame(mixed $expected, mixed $actual): void
{
    if ($expected !== $actual) {
        throw new AssertionError(sprintf('expected %s, got %s', json_encode($expected), json_encode($actual)));
    }
}

$passed = $failed = 0;
foreach (glob(__DIR__ . '/*.test.php') as $file) {
    foreach (require $file as $name => $test) {
        Database::connect('app_test')->exec('DROP TABLE books');
        try {
            $test(new Books(Database::connect('app_test')));
            echo "ok    $name\n";
            $passed++;
        } catch (Throwable $error) {
            echo "FAIL  $name: {$error->getMessage()}\n";
            $failed++;
        }
    }
}

echo "$passed passed, $failed failed\n";
exit($failed === 0 && $passed > 0 ? 0 : 1);
