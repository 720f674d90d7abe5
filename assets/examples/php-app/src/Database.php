<?php

declare(strict_types=1);

namespace Shelf;

use PDO;

final class Database
{
    public static function connect(string $name): PDO
    {
        $db = new PDO("pgsql:host=127.0.0.1;dbname=$name", 'root', options: [
            PDO::ATTR_DEFAULT_FETCH_MODE => PDO::FETCH_ASSOC,
        ]);
        $db->exec(file_get_contents(__DIR__ . '/../schema.sql'));

        return $db;
    }
}
