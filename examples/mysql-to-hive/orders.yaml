# Replaces the Hive table shop.orders with the MySQL table's rows, as Parquet.
source:
  url: mysql://127.0.0.1:13306/example_shop
  username: root
table: orders
mappers: 2
target-dir: landing/orders # Under the user's home: /user/ingest/landing/orders
delete-target: true
hive-table: shop.orders
