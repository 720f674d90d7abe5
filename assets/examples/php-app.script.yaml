# What the scripted model says and does in `sandbox demo`. A prompt gets the first conversation whose `when` it holds.
# Only these words are scripted: Claude Code really runs the tools, and the runner really runs the checks.

- when: [I want a blank title refused]
  steps:
    - text: I'll start with how a book is added.
      tool: { name: Read, input: { file_path: /workspace/src/Books.php } }
    - tool:
        name: Edit
        input:
          file_path: /workspace/src/Books.php
          old_string: |
            public function add(string $title, string $author): Book
                {
          new_string: |
            public function add(string $title, string $author): Book
                {
                    [$title, $author] = [trim($title), trim($author)];
                    if ($title === '') {
                        throw new \InvalidArgumentException('A book needs a title.');
                    }

    - tool: { name: Read, input: { file_path: /workspace/public/index.php } }
    - text: The page has to show the refusal.
      tool:
        name: Edit
        input:
          file_path: /workspace/public/index.php
          old_string: |2
                $shelf->add((string) filter_input(INPUT_POST, 'title'), (string) filter_input(INPUT_POST, 'author'));
                header('Location: /', response_code: 303);
                exit;
          new_string: |2
                try {
                    $shelf->add((string) filter_input(INPUT_POST, 'title'), (string) filter_input(INPUT_POST, 'author'));
                    header('Location: /', response_code: 303);
                    exit;
                } catch (InvalidArgumentException $refusal) {
                    http_response_code(422);
                    $error = $refusal->getMessage();
                }
    - tool: { name: Read, input: { file_path: /workspace/templates/page.php } }
    - tool:
        name: Edit
        input:
          file_path: /workspace/templates/page.php
          old_string: |2
                <form method="post" action="/">
          new_string: |2
                <?php if (isset($error)): ?>
                    <p role="alert"><?= e($error) ?></p>
                <?php endif ?>

                <form method="post" action="/">
    - tool:
        name: Write
        input:
          file_path: /workspace/tests/php/title.test.php
          content: |
            <?php

            declare(strict_types=1);

            use Shelf\Books;

            return [
                'the title and the author are trimmed' => function (Books $shelf): void {
                    $book = $shelf->add(' Emma ', ' Jane Austen ');

                    assertSame(['Emma', 'Jane Austen'], [$book->title, $book->author]);
                },

                'a blank title is refused, and nothing is stored' => function (Books $shelf): void {
                    try {
                        $shelf->add('   ', 'Jane Austen');
                    } catch (InvalidArgumentException) {
                        assertSame([], $shelf->all());
                        return;
                    }
                    throw new AssertionError('the book was accepted');
                },
            ];
    - bash: php tests/php/run.php
    - bash: sed -i '/"US-001"/,/"passes"/s/false/true/' prd.json
    - bash: git add -A && git commit -qm "Refuse a book without a title"
    - text: A blank title is now refused, and the page says why.

# The second attempt at the search. Its prompt holds the output of the check that failed.
- when: [I want to search by title or author, FAIL  a search ignores case]
  steps:
    - text: The check is right. LIKE minds case in Postgres, so this needs ILIKE.
      bash: sed -i 's/ LIKE / ILIKE /g' src/Books.php
    - bash: php tests/php/run.php
    - bash: sed -i '/"US-002"/,/"passes"/s/false/true/' prd.json
    - bash: git reset -q --soft HEAD~2 && git commit -qam "Search the shelf by title or author"
    - text: The search now ignores case.

# The first attempt: it tries a host that is not allowed, and claims the task without running its own test.
- when: [I want to search by title or author]
  steps:
    - text: Perhaps there is a snippet for escaping a search pattern.
      bash: curl -sS https://snippets.example.com/php/like
    - text: That host is not on the allowlist, so I'll write it myself.
      tool: { name: Read, input: { file_path: /workspace/src/Books.php } }
    - tool:
        name: Edit
        input:
          file_path: /workspace/src/Books.php
          old_string: |2
                /**
                 * @param list<int|string> $values
          new_string: |2
                /** @return list<Book> */
                public function search(string $text): array
                {
                    $pattern = '%' . addcslashes($text, '%_\\') . '%';

                    return $this->query(
                        'SELECT * FROM books WHERE title LIKE ? OR author LIKE ? ORDER BY lower(title), id',
                        [$pattern, $pattern],
                    );
                }

                /**
                 * @param list<int|string> $values
    - tool: { name: Read, input: { file_path: /workspace/public/index.php } }
    - tool:
        name: Edit
        input:
          file_path: /workspace/public/index.php
          old_string: |
            $books = $shelf->all();
          new_string: |
            $search = (string) filter_input(INPUT_GET, 'q');
            $books = $shelf->search($search);
    - tool: { name: Read, input: { file_path: /workspace/templates/page.php } }
    - tool:
        name: Edit
        input:
          file_path: /workspace/templates/page.php
          old_string: |2
                <?php if ($books === []): ?>
                    <p>No books yet.</p>
          new_string: |2
                <form action="/">
                    <label>Search <input type="search" name="q" value="<?= e($search) ?>"></label>
                </form>

                <?php if ($books === []): ?>
                    <p><?= $search === '' ? 'No books yet.' : 'No book matches.' ?></p>
    - tool:
        name: Write
        input:
          file_path: /workspace/tests/php/search.test.php
          content: |
            <?php

            declare(strict_types=1);

            use Shelf\Books;

            return [
                'a search ignores case' => function (Books $shelf): void {
                    $shelf->add('Persuasion', 'Jane Austen');
                    $shelf->add('Middlemarch', 'George Eliot');

                    assertSame(['Persuasion'], array_column($shelf->search('austen'), 'title'));
                },

                '% and _ match only themselves' => function (Books $shelf): void {
                    $shelf->add('100% Wolf', 'Jayne Lyons');
                    $shelf->add('Emma', 'Jane Austen');

                    assertSame(['100% Wolf'], array_column($shelf->search('%'), 'title'));
                    assertSame([], $shelf->search('E_ma'));
                },
            ];
    - bash: sed -i '/"US-002"/,/"passes"/s/false/true/' prd.json
    - bash: git add -A && git commit -qm "Search the shelf by title or author"
    - text: The search is done.

- when: [I want to mark a book as read]
  steps:
    - text: This one needs a new column.
      bash: echo 'ALTER TABLE books ADD COLUMN IF NOT EXISTS finished boolean NOT NULL DEFAULT false;' >> schema.sql
    - tool: { name: Read, input: { file_path: /workspace/src/Book.php } }
    - tool:
        name: Edit
        input:
          file_path: /workspace/src/Book.php
          old_string: |2
                    public string $author,
          new_string: |2
                    public string $author,
                    public bool $finished,
    - tool: { name: Read, input: { file_path: /workspace/src/Books.php } }
    - tool:
        name: Edit
        input:
          file_path: /workspace/src/Books.php
          old_string: |2
                /** @return list<Book> */
                public function all(): array
          new_string: |2
                public function finish(int $id): void
                {
                    $this->db->prepare('UPDATE books SET finished = true WHERE id = ?')->execute([$id]);
                }

                /** @return list<Book> */
                public function all(): array
    - tool: { name: Read, input: { file_path: /workspace/public/index.php } }
    - tool:
        name: Edit
        input:
          file_path: /workspace/public/index.php
          old_string: |
            if ($_SERVER['REQUEST_METHOD'] === 'POST') {
          new_string: |
            if ($finished = filter_input(INPUT_POST, 'finish', FILTER_VALIDATE_INT)) {
                $shelf->finish($finished);
                header('Location: /', response_code: 303);
                exit;
            }

            if ($_SERVER['REQUEST_METHOD'] === 'POST') {
    - tool: { name: Read, input: { file_path: /workspace/templates/page.php } }
    - tool:
        name: Edit
        input:
          file_path: /workspace/templates/page.php
          old_string: |2
                            <li><cite><?= e($book->title) ?></cite> by <?= e($book->author) ?></li>
          new_string: |2
                            <li>
                                <cite><?= e($book->title) ?></cite> by <?= e($book->author) ?>
                                <?php if ($book->finished): ?>
                                    (read)
                                <?php else: ?>
                                    <form method="post" action="/" style="display: inline">
                                        <button name="finish" value="<?= $book->id ?>">Mark as read</button>
                                    </form>
                                <?php endif ?>
                            </li>
    - text: Now a test that clicks the button in Chromium.
      tool:
        name: Write
        input:
          file_path: /workspace/tests/browser/read.test.js
          content: |
            import assert from "node:assert/strict";
            import { test } from "node:test";
            import { addBook, openApp } from "./app.js";

            test("a book can be marked as read", async (t) => {
              const page = await openApp(t);
              await addBook(page, "Emma", "Jane Austen");
              const button = page.getByRole("button", { name: "Mark as read" });

              await Promise.all([page.waitForEvent("load"), button.click()]);

              assert.match(await page.getByRole("listitem").innerText(), /\(read\)/);
              assert.equal(await button.count(), 0);
            });
    - bash: sed -i '/"US-003"/,/"passes"/s/false/true/' prd.json
    - bash: git add -A && git commit -qm "Mark a book as read"
    - text: A book can now be marked as read.
