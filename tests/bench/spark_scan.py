"""Scans a Parquet folder with a warm Spark. Prints two totals, then the median seconds. Usage: spark_scan.py FOLDER"""

import statistics
import sys
import time

from pyspark.sql import SparkSession

WARM_UP_SCANS = 2
TIMED_SCANS = 5

if __name__ == "__main__":
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    rows = builder.config("spark.ui.showConsoleProgress", "false").getOrCreate().read.parquet(sys.argv[1])
    seconds = []
    for _ in range(WARM_UP_SCANS + TIMED_SCANS):
        start = time.perf_counter()
        count, key_sum, _ = rows.selectExpr("count(*)", "sum(l_partkey)", "bit_xor(hash(*))").collect()[0]
        seconds.append(time.perf_counter() - start)
    print(count, key_sum, statistics.median(seconds[WARM_UP_SCANS:]))
