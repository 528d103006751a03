"""The service on Sentinel and Cluster, behind nginx, and while it is stopped or reloaded."""
