# The site file says where the cluster is. These are the servers of tests/cluster.
filesystem:
  url: webhdfs://localhost:9870
  user: ingest
hive:
  url: jdbc:hive2://localhost:10000
  username: ingest
