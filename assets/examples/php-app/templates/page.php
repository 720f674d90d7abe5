<?php /** @var list<Shelf\Book> $books */ ?>
<!doctype html>
<html lang="en">
<head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Shelf</title>
    <style>
        body { font: 1rem/1.6 system-ui, sans-serif; max-width: 40rem; margin: 3rem auto; padding: 0 1rem; }
    </style>
</head>
<body>
    <h1>Shelf</h1>

    <form method="post" action="/">
        <label>Title <input name="title"></label>
        <label>Author <input name="author"></label>
        <button>Add</button>
    </form>

    <?php if ($books === []): ?>
        <p>No books yet.</p>
    <?php else: ?>
        <ul>
            <?php foreach ($books as $book): ?>
                <li><cite><?= e($book->title) ?></cite> by <?= e($book->author) ?></li>
            <?php endforeach ?>
        </ul>
    <?php endif ?>
</body>
</html>
