# A Prometheus for one node of War on this machine. List every node, and never the proxy.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: war
    static_configs:
      - targets: ["127.0.0.1:8000"]
