<?php

declare(strict_types=1);

use Shelf\Books;
use Shelf\Database;

require __DIR__ . '/../src/bootstrap.php';

$shelf = new Books(Database::connect(getenv('SHELF_DATABASE') ?: 'app'));

if ($_SERVER['REQUEST_METHOD'] === 'POST') {
    $shelf->add((string) filter_input(INPUT_POST, 'title'), (string) filter_input(INPUT_POST, 'author'));
    header('Location: /', response_code: 303);
    exit;
}

$books = $shelf->all();
require __DIR__ . '/../templates/page.php';
