"""Files that people bring or take: spreadsheets, labels, review queues, configs, output folders."""
