# Four mappers read ranges of the primary key, and each writes a Parquet file to out/orders.
source: sqlite:shop.db
table: orders
warehouse-dir: out
format: parquet
delete-target: true
