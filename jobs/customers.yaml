# A whole table, as comma-separated text in one file.
source: sqlite:shop.db
table: customers
mappers: 1
target-dir: out/customers
delete-target: true
