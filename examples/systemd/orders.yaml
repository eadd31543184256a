# The units beside this file come from running, in /srv/jobs:  agent systemd --run-as ingest orders.yaml
source:
  url: mysql://db.example.com/shop
  username: ingest
  password-file: /etc/agent/shop
table: orders
target-dir: webhdfs://namenode.example.com:9870/landing/orders
delete-target: true
schedule: "02:30"
timeout: 1h
