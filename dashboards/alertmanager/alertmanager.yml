# One Alertmanager on both sides of Situate: plant alerts go in, and its decisions go to people.
route:
  receiver: situate
  group_by: [alertname]
  group_wait: 1s
  group_interval: 10s
  repeat_interval: 5m
  routes:
    # Situate's decisions, and the alerts about Situate itself.
    - matchers: ['alertname=~"Situate.*"']
      receiver: people
      group_by: [alertname, asset]
      group_wait: 10s
      group_interval: 1m
      repeat_interval: 4h

receivers:
  - name: situate
    webhook_configs:
      - url: http://127.0.0.1:8000/api/v1/alertmanager
        send_resolved: true
        max_alerts: 0
        # If the server has tokens, give one with the `send` role:
        # http_config:
        #   authorization:
        #     credentials_file: /etc/alertmanager/situate-token

  - name: people
    webhook_configs: # Or e-mail, a pager, or whatever you use now.
      - url: http://127.0.0.1:5001/
