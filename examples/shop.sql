-- A small shop for the sample jobs, in SQLite's dialect.
CREATE TABLE customers (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    city TEXT,
    joined DATE NOT NULL
);
INSERT INTO customers VALUES
    (1, 'Harbour Books', 'Lisbon', '2021-03-14'),
    (2, 'Nuts, Bolts & Co', 'Leeds', '2022-07-01'),
    (3, 'Café Größe', 'Zürich', '2023-11-23'),
    (4, 'Online Only', NULL, '2024-02-29'),
    (5, '青空書店', 'Kyoto', '2025-05-05');

CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers,
    total DECIMAL(10, 2) NOT NULL,
    paid BOOLEAN NOT NULL,
    placed DATETIME NOT NULL
);
WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 10000)
INSERT INTO orders
SELECT n, n % 5 + 1, (n * 7919 % 50000) / 100.0, n % 10 > 0, datetime('2025-06-01', (n * 17) || ' minutes')
FROM counter;
