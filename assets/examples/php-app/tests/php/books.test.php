<?php

declare(strict_types=1);

use Shelf\Books;

return [
    'a book that was added is on the shelf' => function (Books $shelf): void {
        $shelf->add('Les Misérables', 'Victor Hugo');

        [$book] = $shelf->all();
        assertSame(['Les Misérables', 'Victor Hugo'], [$book->title, $book->author]);
    },

    'books are listed by title, whatever its case' => function (Books $shelf): void {
        $shelf->add('Persuasion', 'Jane Austen');
        $shelf->add('middlemarch', 'George Eliot');

        assertSame(['middlemarch', 'Persuasion'], array_column($shelf->all(), 'title'));
    },
];
