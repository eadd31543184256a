# A join, as Avro. Each mapper gets its own range of the split column.
source: sqlite:shop.db
query: |
  SELECT o.id, c.name, o.total, o.placed
  FROM orders o JOIN customers c ON c.id = o.customer_id
  WHERE NOT o.paid AND $CONDITIONS
split-by: o.id
mappers: 2
target-dir: out/unpaid
format: avro
delete-target: true
