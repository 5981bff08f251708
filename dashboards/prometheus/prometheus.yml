# For docker-compose.yml. Elsewhere change the targets, and keep the job names: rules.yml uses them.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yml

# To have the rules notify people, name your Alertmanager:
# alerting:
#   alertmanagers:
#     - static_configs:
#         - targets: [alertmanager:9093]

scrape_configs:
  - job_name: situate-server
    static_configs:
      - targets: [server:8000]

  - job_name: situate-worker
    dns_sd_configs: # One address for each replica.
      - names: [worker]
        type: A
        port: 9464
