<?php

declare(strict_types=1);

namespace Shelf;

final readonly class Book
{
    public function __construct(
        public int $id,
        public string $title,
        public string $author,
    ) {
    }
}
