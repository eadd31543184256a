DROP DATABASE IF EXISTS example_shop;
CREATE DATABASE example_shop CHARACTER SET utf8mb4;
USE example_shop;

CREATE TABLE orders (
    id INT PRIMARY KEY,
    customer VARCHAR(100) NOT NULL,
    total DECIMAL(10, 2) NOT NULL,
    placed_at DATETIME NOT NULL,
    note TEXT
);

INSERT INTO orders VALUES
    (1, 'Acme', 19.99, '2026-01-05 09:30:00', NULL),
    (2, 'Bäckerei Süd', 1250.00, '2026-01-05 14:02:11', 'Ring twice,\nthen wait'),
    (3, 'Corner Shop', 0.50, '2026-01-06 08:00:59', ''),
    (4, 'Acme', 74.25, '2026-01-07 23:59:59', 'Gift'),
    (5, 'Dock 4', 310.10, '2026-01-08 12:15:00', NULL);
