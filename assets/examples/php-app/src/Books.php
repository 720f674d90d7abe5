<?php

declare(strict_types=1);

namespace Shelf;

use PDO;

final readonly class Books
{
    public function __construct(private PDO $db)
    {
    }

    public function add(string $title, string $author): Book
    {
        return $this->query('INSERT INTO books (title, author) VALUES (?, ?) RETURNING *', [$title, $author])[0];
    }

    /** @return list<Book> */
    public function all(): array
    {
        return $this->query('SELECT * FROM books ORDER BY lower(title), id');
    }

    /**
     * @param list<int|string> $values
     * @return list<Book>
     */
    private function query(string $sql, array $values = []): array
    {
        $statement = $this->db->prepare($sql);
        $statement->execute($values);

        return array_map(fn (array $row) => new Book(...$row), $statement->fetchAll());
    }
}
